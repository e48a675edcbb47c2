{{- $web := .Values.web }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {{- include "shop.labels" . | nindent 4 }}
spec:
  replicas: {{ $web.replicaCount }}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels:
        app: web
        {{- with $web.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        checksum/settings: {{ include (print $.Template.BasePath "/settings.yaml") . | sha256sum }}
        rollout: {{ randAlphaNum 12 | quote }}
        {{- if $web.meshed }}
        mesh.example.com/inject: "true"
        {{- end }}
        {{- range $key, $value := $web.podAnnotations }}
        {{ $key }}: {{ $value | quote }}
        {{- end }}
    spec:
      {{- with $web.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- with $web.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $web.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      terminationGracePeriodSeconds: 45
      containers:
      - name: app
        image: {{ include "shop.image" (dict "image" $web.image "top" $) }}
        args: {{- include "shop.args" . | nindent 8 }}
        env:
        {{- range $name, $value := $web.env }}
        - name: {{ $name }}
          value: {{ $value | quote }}
        {{- end }}
        {{- if $web.banner }}
        - name: SHOP_NOTICE
          value: {{ $web.banner | quote }}
        {{- end }}
        {{- if $web.extraEnvVars }}
        {{- include "shop.expand" (dict "value" $web.extraEnvVars "top" $) | nindent 8 }}
        {{- end }}
        {{- if $web.resources }}
        resources: {{- toYaml $web.resources | nindent 10 }}
        {{- else if eq $web.size "small" }}
        resources: {requests: {cpu: 100m, memory: 128Mi}}
        {{- end }}
        {{- if $web.containerSecurityContext.enabled }}
        securityContext: {{- omit $web.containerSecurityContext "enabled" | toYaml | nindent 10 }}
        {{- end }}
        {{- if $web.startupProbe.enabled }}
        startupProbe: {{- omit $web.startupProbe "enabled" | toYaml | nindent 10 }}
          tcpSocket: {port: 8080}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  labels: {{- include "shop.labels" . | nindent 4 }}
  {{- with $web.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $web.service.type }}
  selector: {app: web}
  ports:
  - name: http
    port: {{ $web.service.port }}
    targetPort: 8080
    {{- if and (eq $web.service.type "NodePort") $web.service.nodePort }}
    nodePort: {{ $web.service.nodePort }}
    {{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData:
  password: {{ $web.password | default (randAlphaNum 16) | quote }}
