apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  app.ini: |
    [http]
    timeout = 5s
    retries = 3
---
apiVersion: example.org/v1alpha1
kind: Gadget
metadata:
  name: search
spec:
  size: large
