# Written by scripts/record_argocd.py.
application:
  apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    annotations: {argocd.argoproj.io/hydrate: normal}
    managedFields:
    - apiVersion: argoproj.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1: {}
      manager: argocd-application-controller
      operation: Update
      time: '2026-12-31T06:04:00Z'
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
          f:syncPolicy:
            .: {}
            f:retry:
              .: {}
              f:backoff:
                .: {}
                f:duration: {}
                f:factor: {}
                f:maxDuration: {}
              f:limit: {}
      manager: argocd-server
      operation: Update
      time: '2026-12-31T06:04:00Z'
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
    syncPolicy:
      retry:
        backoff: {duration: 1s, factor: 2, maxDuration: 3m0s}
        limit: 1
  status:
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-31T06:03:55Z', status: Healthy}
    history:
    - deployStartedAt: '2026-12-31T06:03:55Z'
      deployedAt: '2026-12-31T06:03:55Z'
      id: 0
      initiatedBy: {automated: true}
      revision: '@COMMIT0@'
      source: {path: ., repoURL: '@URL@', targetRevision: main}
    operationState:
      finishedAt: '2026-12-31T06:03:59Z'
      message: successfully synced (all tasks run)
      operation:
        initiatedBy: {automated: true}
        retry:
          backoff: {duration: 1s, factor: 2, maxDuration: 3m0s}
          limit: 1
        sync:
          autoHealAttemptsCount: 1
          resources:
          - {kind: ConfigMap, name: shop}
          revision: '@COMMIT0@'
          source: {path: ., repoURL: '@URL@', targetRevision: main}
      phase: Succeeded
      startedAt: '2026-12-31T06:03:59Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Running, kind: ConfigMap, message: configmap/shop configured, name: shop,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        revision: '@COMMIT0@'
        source:
          helm:
            parameters:
            - {name: colour, value: green}
          path: .
          repoURL: '@URL@'
          targetRevision: main
    reconciledAt: '2026-12-31T06:04:00Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: other, namespace: '@APP@', status: OutOfSync, version: v1}
    - {kind: ConfigMap, name: shop, namespace: '@APP@', status: Synced, version: v1}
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
      time: '2026-12-31T06:03:55Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
      manager: kubectl-patch
      operation: Update
      time: '2026-12-31T06:04:00Z'
    name: other
    namespace: '@APP@'
- apiVersion: v1
  data: {colour: green}
  kind: ConfigMap
  metadata:
    annotations: {argocd.argoproj.io/tracking-id: '@APP@:/ConfigMap:@APP@/shop', kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","data":{"colour":"green"},"kind":"ConfigMap","metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"@APP@:/ConfigMap:@APP@/shop"},"name":"shop","namespace":"@APP@"}}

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
      time: '2026-12-31T06:03:59Z'
    name: shop
    namespace: '@APP@'
