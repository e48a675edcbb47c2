apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  rules:
  {{- range .Values.sites }}
  - host: {{ .domain }}
    http:
      paths:
      - path: {{ .prefix }}
        pathType: Prefix
        backend: {service: {name: web, port: {name: http}}}
  {{- end }}
