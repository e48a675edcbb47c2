{{- $name := include "undrift.name" . }}
{{- $shards := int .Values.shards }}
{{- $guard := (.Values.guard | default dict).mode }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "undrift.metadata" . | nindent 2 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ mul $shards .Values.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "undrift.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "undrift.labels" . | nindent 8 }}
      annotations:
        # Some sections of the policy are read only at the start, so a change restarts the pods.
        checksum/policy: {{ toJson .Values.policy | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      # Long enough for a heal in progress.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: undrift
          image: "{{ required "set image.repository: no image of undrift is published, so build one from its Dockerfile" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command:
            - sh
            - -c
            - exec tini -- undrift watch {{ if gt $shards 1 }}--shard "$(expr "${POD_NAME##*-}" % {{ $shards }})/{{ $shards }}" {{ end }}{{ if $guard }}"--guard-url=https://{{ $name }}-guard-${POD_NAME##*-}.{{ .Release.Namespace }}.svc" {{ end }}"$@"
            - undrift
          args:
            - --listen=:8080
            - --config=/etc/undrift/policy.yaml
            - --allowed-host=$(POD_NAME).{{ $name }}.{{ .Release.Namespace }}.svc
            {{- /* With shards, the Service's own name would lead to any one part of the report. */}}
            {{- if eq $shards 1 }}
            {{- range list "" (printf ".%s" .Release.Namespace) (printf ".%s.svc" .Release.Namespace) (printf ".%s.svc.cluster.local" .Release.Namespace) }}
            - --allowed-host={{ $name }}{{ . }}
            {{- end }}
            {{- end }}
            {{- range .Values.allowedHosts }}
            - {{ printf "--allowed-host=%s" . | quote }}
            {{- end }}
            {{- if .Values.selfHeal }}
            - --self-heal
            {{- end }}
            {{- if .Values.reveal }}
            - --reveal
            {{- end }}
            {{- if .Values.extension.enabled }}
            - --extension-token-file=/etc/undrift-extension/token
            {{- end }}
            {{- if $guard }}
            - --guard={{ $guard }}
            - --guard-listen=:8443
            {{- if .Values.rbac.create }}
            - --guard-owner={{ include "undrift.guardRole" . }}
            {{- end }}
            {{- end }}
            {{- toYaml .Values.args | nindent 12 }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - {name: HOME, value: /tmp}
            - {name: UNDRIFT_STATE_DIR, value: /var/lib/undrift/state}
            - {name: UNDRIFT_CACHE_DIR, value: /tmp/cache}
            - name: UNDRIFT_TOKEN
              valueFrom: {secretKeyRef: {name: {{ include "undrift.tokenSecret" . | quote }}, key: token}}
            {{- with .Values.webhook.existingSecret }}
            - name: UNDRIFT_WEBHOOK_URL
              valueFrom: {secretKeyRef: {name: {{ quote . }}, key: url}}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            {{- if $guard }}
            - {name: guard, containerPort: 8443}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: policy, mountPath: /etc/undrift, readOnly: true}
            - {name: state, mountPath: /var/lib/undrift}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.extension.enabled }}
            - {name: extension, mountPath: /etc/undrift-extension, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: policy, configMap: {name: {{ $name }}}}
        - {name: tmp, emptyDir: {}}
        {{- if not .Values.persistence.enabled }}
        - {name: state, emptyDir: {}}
        {{- end }}
        {{- if .Values.extension.enabled }}
        - name: extension
          secret: {secretName: {{ .Values.extension.existingSecret | default (printf "%s-extension" $name) | quote }}}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- range $field, $value := dict "imagePullSecrets" .Values.image.pullSecrets "nodeSelector" .Values.nodeSelector "tolerations" .Values.tolerations "affinity" .Values.affinity }}
      {{- with $value }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.persistence.size }}}
  {{- end }}
