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
      time: '2026-12-25T21:01:00Z'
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
            f:path: {}
            f:repoURL: {}
            f:targetRevision: {}
          f:syncPolicy:
            .: {}
            f:automated:
              .: {}
              f:selfHeal: {}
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
      time: '2026-12-25T21:01:00Z'
    name: '@APP@'
  spec:
    destination: {name: in-cluster, namespace: '@APP@'}
    project: default
    source: {path: ., repoURL: '@URL@', targetRevision: main}
    syncPolicy:
      automated: {selfHeal: true}
      retry:
        backoff: {duration: 1s, factor: 2, maxDuration: 3m0s}
        limit: 1
  status:
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-25T21:00:58Z', status: Healthy}
    history:
    - deployStartedAt: '2026-12-25T21:00:57Z'
      deployedAt: '2026-12-25T21:00:58Z'
      id: 0
      initiatedBy: {automated: true}
      revision: '@COMMIT0@'
      source: {path: ., repoURL: '@URL@', targetRevision: main}
    operationState:
      finishedAt: '2026-12-25T21:00:58Z'
      message: successfully synced (all tasks run)
      operation:
        initiatedBy: {automated: true}
        retry:
          backoff: {duration: 1s, factor: 2, maxDuration: 3m0s}
          limit: 1
        sync:
          revision: '@COMMIT0@'
          source: {path: ., repoURL: '@URL@', targetRevision: main}
      phase: Succeeded
      startedAt: '2026-12-25T21:00:57Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Running, kind: ConfigMap, message: configmap/flags created, name: flags,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        - {group: '', hookPhase: Running, kind: ConfigMap, message: configmap/spare created, name: spare,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        - {group: '', hookPhase: Running, kind: ConfigMap, message: configmap/old created, name: old,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        revision: '@COMMIT0@'
        source: {path: ., repoURL: '@URL@', targetRevision: main}
    reconciledAt: '2026-12-25T21:01:00Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: flags, namespace: '@APP@', status: Synced, version: v1}
    - {kind: ConfigMap, name: spare, namespace: '@APP@', requiresPruning: true, status: OutOfSync, version: v1}
    sourceHydrator: {}
    sourceType: Directory
    summary: {}
    sync:
      comparedTo:
        destination: {name: in-cluster, namespace: '@APP@'}
        source: {path: ., repoURL: '@URL@', targetRevision: main}
      revision: '@COMMIT1@'
      status: OutOfSync
argocd: v3.5.1
commits:
- flags.yaml:
  - apiVersion: v1
    data: {colour: blue}
    kind: ConfigMap
    metadata: {name: flags}
  old.yaml:
  - apiVersion: v1
    data: {colour: blue}
    kind: ConfigMap
    metadata: {name: old}
  spare.yaml:
  - apiVersion: v1
    data: {colour: blue}
    kind: ConfigMap
    metadata: {name: spare}
- {old.yaml: null, spare.yaml: null}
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
      time: '2026-12-25T21:00:58Z'
    name: flags
    namespace: '@APP@'
- apiVersion: v1
  data: {colour: blue}
  kind: ConfigMap
  metadata:
    annotations: {argocd.argoproj.io/tracking-id: '@APP@:/ConfigMap:@APP@/spare', kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","data":{"colour":"blue"},"kind":"ConfigMap","metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"@APP@:/ConfigMap:@APP@/spare"},"name":"spare","namespace":"@APP@"}}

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
      time: '2026-12-25T21:00:58Z'
    name: spare
    namespace: '@APP@'
