{{- define "shop.image" -}}
{{ .image.name | default (printf "%s/%s" (.top.Values.global.registry | default .image.registry) .image.repository) }}:{{ .image.tag | default .top.Chart.AppVersion }}
{{- with .image.digest }}@{{ . }}{{ end }}
{{- end }}

{{- define "shop.expand" -}}
{{ tpl (toYaml .value) .top }}
{{- end }}

{{- define "shop.labels" -}}
chart: shop
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "shop.args" -}}
- --level={{ .Values.web.logLevel }}
{{- if .Values.web.profiling }}
- --pprof
{{- end }}
{{- range $name, $value := .Values.web.extraArgs }}
- --{{ $name }}={{ $value }}
{{- end }}
{{- end }}
