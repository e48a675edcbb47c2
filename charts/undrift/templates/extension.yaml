{{- if .Values.extension.enabled }}
{{- if gt (int .Values.shards) 1 }}
{{- fail "extension.enabled needs shards: 1, because Argo CD's proxy has one address for undrift" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: undrift-extension
  namespace: {{ quote .Values.extension.argocdNamespace }}
  labels:
    {{- include "undrift.labels" . | nindent 4 }}
data:
  extension.js: {{ .Files.Get "extension.js" | toJson }}
{{- if not .Values.extension.existingSecret }}
{{- $name := printf "%s-extension" (include "undrift.name" .) }}
{{- $token := dig "data" "token" (randAlphaNum 40 | b64enc) (lookup "v1" "Secret" .Release.Namespace $name) }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "undrift.labels" . | nindent 4 }}
data:
  token: {{ quote $token }}
---
apiVersion: v1
kind: Secret
metadata:
  name: undrift-proxy
  namespace: {{ quote .Values.extension.argocdNamespace }}
  labels:
    {{- include "undrift.labels" . | nindent 4 }}
    # Argo CD reads no Secret without this label.
    app.kubernetes.io/part-of: argocd
data:
  authorization: {{ printf "Bearer %s" (b64dec $token) | b64enc | quote }}
{{- end }}
{{- end }}
