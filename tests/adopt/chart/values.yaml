global: {registry: ""}
commonLabels: {}
web:
  replicaCount: 2
  image: {registry: registry.example.com, repository: shop/web, tag: "", digest: "sha256:0a1b"}
  logLevel: info
  profiling: false
  meshed: false
  banner: ""
  extraArgs: {}
  env: {MODE: live, REGION: north}
  extraEnvVars: []
  size: small
  resources: {}
  podAnnotations: {}
  podLabels: {}
  tolerations:
  - {key: shop, operator: Exists}
  nodeSelector: {os: linux}
  # priorityClassName: high
  containerSecurityContext: {enabled: true, runAsUser: 1001, readOnlyRootFilesystem: true}
  startupProbe: {enabled: false, periodSeconds: 5}
  service: {type: ClusterIP, port: 80, nodePort: 30080, annotations: {}}
  password: ""
settings:
  greeting: "Welcome to {{ .Release.Name }}"
  limits: {carts: 10}
  server: |
    workers = 4
    name = {{ .Release.Name }}
workers:
  mail: {copies: 1}
  print: {copies: 1}
sites:
- {domain: shop.example.com, prefix: /}
