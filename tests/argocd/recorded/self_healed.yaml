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
      time: '2026-12-31T05:55:20Z'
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
          f:revisionHistoryLimit: {}
          f:source:
            .: {}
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
      time: '2026-12-31T05:55:20Z'
    name: '@APP@'
  spec:
    destination: {name: in-cluster, namespace: '@APP@'}
    project: default
    revisionHistoryLimit: 0
    source: {path: ., repoURL: '@URL@', targetRevision: main}
    syncPolicy:
      retry:
        backoff: {duration: 1s, factor: 2, maxDuration: 3m0s}
        limit: 1
  status:
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-31T05:55:16Z', status: Healthy}
    operationState:
      finishedAt: '2026-12-31T05:55:19Z'
      message: successfully synced (all tasks run)
      operation:
        initiatedBy: {automated: true}
        retry:
          backoff: {duration: 1s, factor: 2, maxDuration: 3m0s}
          limit: 1
        sync:
          autoHealAttemptsCount: 2
          resources:
          - {kind: ConfigMap, name: flags}
          revision: '@COMMIT0@'
          source: {path: ., repoURL: '@URL@', targetRevision: main}
      phase: Succeeded
      startedAt: '2026-12-31T05:55:19Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Running, kind: ConfigMap, message: configmap/flags configured, name: flags,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        revision: '@COMMIT0@'
        source: {path: ., repoURL: '@URL@', targetRevision: main}
    reconciledAt: '2026-12-31T05:55:20Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: flags, namespace: '@APP@', status: Synced, version: v1}
    - {kind: ConfigMap, name: other, namespace: '@APP@', status: OutOfSync, version: v1}
    sourceHydrator: {}
    sourceType: Directory
    summary: {}
    sync:
      comparedTo:
        destination: {name: in-cluster, namespace: '@APP@'}
        source: {path: ., repoURL: '@URL@', targetRevision: main}
      revision: '@COMMIT0@'
      status: OutOfSync
argocd: v3.5.1
commits:
- flags.yaml:
  - apiVersion: v1
    data: {colour: blue}
    kind: ConfigMap
    metadata: {name: flags}
  other.yaml:
  - apiVersion: v1
    data: {colour: blue}
    kind: ConfigMap
    metadata: {name: other}
objects:
- apiVersion: v1
  data: {colour: blue}
  kind: ConfigMap
  metadata:
    annotations: {argocd.argoproj.io/tracking-id: '@APP@:/ConfigMap:@APP@/flags', kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","data":{"colour":"blue"},"kind":"ConfigMap","metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"@APP@:/ConfigMap:@APP@/flags"},"name":"flags","namespace":"@APP@"}}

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
      time: '2026-12-31T05:55:19Z'
    name: flags
    namespace: '@APP@'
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
      time: '2026-12-31T05:55:16Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
      manager: kubectl-patch
      operation: Update
      time: '2026-12-31T05:55:20Z'
    name: other
    namespace: '@APP@'
