apiVersion: v1
kind: ConfigMap
metadata: {name: cache}
data:
  memory: {{ .Values.megabytes }}mb
  {{- range $key, $value := .Values.options }}
  {{ $key }}: {{ $value | quote }}
  {{- end }}
