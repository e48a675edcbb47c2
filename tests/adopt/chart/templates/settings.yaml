apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  greeting: {{ tpl .Values.settings.greeting . | quote }}
  limits.yaml: |
    {{- toYaml .Values.settings.limits | nindent 4 }}
  server.ini: |
    {{- tpl .Values.settings.server . | nindent 4 }}
