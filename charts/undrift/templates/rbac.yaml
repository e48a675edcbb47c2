{{- $name := include "undrift.name" . }}
{{- $clusterName := printf "%s:%s" $name .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "undrift.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if .Values.rbac.create }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $clusterName }}
  labels:
    {{- include "undrift.labels" . | nindent 4 }}
rules:
  {{- range .Values.rbac.resources }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [get, list, watch{{ if $.Values.selfHeal }}, create, update, patch, delete{{ else if $.Values.reveal }}, patch{{ end }}]
  {{- end }}
  {{- if .Values.selfHeal }}
  # The brakes on a Missing or Orphaned object are kept in a Lease in its namespace.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [undrift-brakes]
    verbs: [get, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  {{- end }}
  {{- if and .Values.selfHeal (dig "impersonate" false (.Values.flux | default dict)) }}
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
  {{- end }}
  {{- if dig "notifications" "events" true .Values.policy }}
  - apiGroups: [""]
    resources: [events]
    verbs: [get, create, patch]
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "undrift.metadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "undrift.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}
