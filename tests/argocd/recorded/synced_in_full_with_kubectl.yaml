# Written by scripts/record_argocd.py.
application:
  apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    annotations: {argocd.argoproj.io/hydrate: normal}
    managedFields:
    - apiVersion: argoproj.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:argocd.argoproj.io/hydrate: {}
        f:spec:
          .: {}
          f:destination:
            .: {}
            f:name: {}
            f:namespace: {}
          f:project: {}
          f:source:
            .: {}
            f:helm:
              .: {}
              f:parameters: {}
            f:path: {}
            f:repoURL: {}
            f:targetRevision: {}
      manager: argocd-server
      operation: Update
      time: '2026-12-31T06:04:05Z'
    - apiVersion: argoproj.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1: {}
      manager: argocd-application-controller
      operation: Update
      time: '2026-12-31T06:04:06Z'
    name: '@APP@'
  spec:
    destination: {name: in-cluster, namespace: '@APP@'}
    project: default
    source:
      helm:
        parameters:
        - {name: colour, value: green}
      path: .
      repoURL: '@URL@'
      targetRevision: main
  status:
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-31T06:04:02Z', status: Healthy}
    history:
    - deployStartedAt: '2026-12-31T06:04:03Z'
      deployedAt: '2026-12-31T06:04:04Z'
      id: 0
      initiatedBy: {}
      revision: '@COMMIT0@'
      source: {path: ., repoURL: '@URL@', targetRevision: main}
    operationState:
      finishedAt: '2026-12-31T06:04:04Z'
      message: successfully synced (all tasks run)
      operation:
        initiatedBy: {username: admin}
        retry: {}
        sync:
          prune: true
          resources:
          - {kind: ConfigMap, name: shop, namespace: '@APP@'}
          revision: '@COMMIT0@'
          source: {path: ., repoURL: '@URL@', targetRevision: main}
          syncStrategy:
            hook: {}
      phase: Succeeded
      startedAt: '2026-12-31T06:04:03Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Running, kind: ConfigMap, message: configmap/other created, name: other,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        - {group: '', hookPhase: Running, kind: ConfigMap, message: configmap/shop unchanged, name: shop,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        revision: '@COMMIT0@'
        source: {path: ., repoURL: '@URL@', targetRevision: main}
    reconciledAt: '2026-12-31T06:04:06Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: other, namespace: '@APP@', status: OutOfSync, version: v1}
    - {kind: ConfigMap, name: shop, namespace: '@APP@', status: OutOfSync, version: v1}
    sourceHydrator: {}
    sourceType: Helm
    summary: {}
    sync:
      comparedTo:
        destination: {name: in-cluster, namespace: '@APP@'}
        source:
          helm:
            parameters:
            - {name: colour, value: green}
          path: .
          repoURL: '@URL@'
          targetRevision: main
      revision: '@COMMIT0@'
      status: OutOfSync
argocd: v3.5.1
commits:
- Chart.yaml: {apiVersion: v2, name: shop, version: 1.0.0}
  templates/map.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}\ndata:\n\
    \  colour: |-\n    {{ .Values.colour }}\n"
  templates/other.yaml: '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "other"}, "data":
    {"colour": "{{ .Values.colour }}"}}'
  values.yaml: 'colour: blue'
objects:
- apiVersion: v1
  data: {colour: red}
  kind: ConfigMap
  metadata:
    annotations: {argocd.argoproj.io/tracking-id: '@APP@:/ConfigMap:@APP@/other', kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","data":{"colour":"blue"},"kind":"ConfigMap","metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"@APP@:/ConfigMap:@APP@/other"},"name":"other","namespace":"@APP@"}}

        '}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:annotations:
            .: {}
            f:argocd.argoproj.io/tracking-id: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
      manager: argocd-controller
      operation: Update
      time: '2026-12-31T06:04:04Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
      manager: kubectl-patch
      operation: Update
      time: '2026-12-31T06:04:05Z'
    name: other
    namespace: '@APP@'
- apiVersion: v1
  data: {colour: blue}
  kind: ConfigMap
  metadata:
    annotations: {argocd.argoproj.io/tracking-id: '@APP@:/ConfigMap:@APP@/shop', kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","data":{"colour":"blue"},"kind":"ConfigMap","metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"@APP@:/ConfigMap:@APP@/shop"},"name":"shop","namespace":"@APP@"}}

        '}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:colour: {}
        f:metadata:
          f:annotations:
            .: {}
            f:argocd.argoproj.io/tracking-id: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
      manager: argocd-controller
      operation: Update
      time: '2026-12-31T06:04:02Z'
    name: shop
    namespace: '@APP@'
