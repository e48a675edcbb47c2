{{- if not .Values.token.existingSecret }}
{{- $old := lookup "v1" "Secret" .Release.Namespace (include "undrift.name" .) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "undrift.metadata" . | nindent 2 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 40 | b64enc) $old | quote }}
{{- end }}
