apiVersion: v1
kind: Service
metadata:
  {{- include "undrift.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "undrift.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
