{{- if (.Values.guard | default dict).mode }}
{{- $name := include "undrift.name" . }}
{{- $clusterName := include "undrift.guardRole" . }}
{{- $registrations := list }}
{{- /* Every pod must see every write, so each has a Service and a registration of its own. */}}
{{- range $ordinal := until (int (mul .Values.shards .Values.replicas)) }}
{{- $service := printf "%s-guard-%d" $name $ordinal }}
{{- $digest := printf "%s.%s.svc:443" $service $.Release.Namespace | sha256sum | trunc 10 }}
{{- $registrations = append $registrations (printf "undrift-guard-%s" $digest) }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $service }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "undrift.labels" $ | nindent 4 }}
spec:
  selector:
    statefulset.kubernetes.io/pod-name: {{ $name }}-{{ $ordinal }}
  ports:
    - {name: guard, port: 443, targetPort: guard}
{{- end }}
{{- if .Values.rbac.create }}
---
# It owns the registrations, so an uninstall removes them even if a pod cannot.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $clusterName }}
  labels:
    {{- include "undrift.labels" . | nindent 4 }}
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [{{ quote $clusterName }}]
    verbs: [get]
  {{- /* An empty list of names would grant every name. */}}
  {{- with $registrations }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: {{ toJson . }}
    verbs: [get, create, patch, delete]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $clusterName }}
  labels:
    {{- include "undrift.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $clusterName }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}
{{- end }}
