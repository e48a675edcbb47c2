apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
  managedFields:
  - {manager: kubectl-edit, operation: Update, apiVersion: v1, time: "2026-03-02T09:14:07Z",
     fieldsV1: {"f:data": {"f:password": {}}}}
type: Opaque
data: {password: aHVudGVyMi1saXZl, user: cG9zdGdyZXM=}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: postgres
  namespace: shop
  managedFields:
  - {manager: kubectl-edit, operation: Update, apiVersion: v1, time: "2026-03-02T10:00:00Z",
     fieldsV1: {"f:data": {"f:file": {}, "f:token": {}, "f:note": {}}}}
data:
  file: "replicas: 2\nadminPassword: hunter2-edited\n"
  token: hunter2-edited
  note: was hunter2-secret
