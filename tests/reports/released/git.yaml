apiVersion: v1
kind: Secret
metadata: {name: db, namespace: shop}
stringData: {password: hunter2-secret, user: postgres}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: postgres, namespace: shop}
data:
  file: "replicas: 1\nadminPassword: hunter2-file\n"
  token: hunter2-git
