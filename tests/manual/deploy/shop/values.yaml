replicas: 2
image: example.com/shop:2.4.1
resources:
  limits:
    memory: 256Mi  # measured under last year's load
settings:
  timeout: 5s
