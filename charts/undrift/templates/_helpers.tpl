{{/* A StatefulSet's name goes into a label together with a hash, which leaves it 52 characters. */}}
{{- define "undrift.name" -}}
{{- ternary .Release.Name (printf "%s-undrift" .Release.Name) (contains "undrift" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "undrift.selector" -}}
app.kubernetes.io/name: undrift
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "undrift.labels" -}}
{{ include "undrift.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "undrift.metadata" -}}
name: {{ include "undrift.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "undrift.labels" . | nindent 2 }}
{{- end -}}

{{- define "undrift.tokenSecret" -}}
{{ .Values.token.existingSecret | default (include "undrift.name" .) }}
{{- end -}}

{{- define "undrift.guardRole" -}}
{{ include "undrift.name" . }}-guard:{{ .Release.Namespace }}
{{- end -}}
