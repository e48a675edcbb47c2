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
      time: '2026-12-25T21:01:13Z'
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
      manager: argocd-server
      operation: Update
      time: '2026-12-25T21:01:13Z'
    name: '@APP@'
  spec:
    destination: {name: in-cluster, namespace: '@APP@-new'}
    project: default
    source: {path: ., repoURL: '@URL@', targetRevision: main}
  status:
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-25T21:01:10Z', status: Healthy}
    history:
    - deployStartedAt: '2026-12-25T21:01:10Z'
      deployedAt: '2026-12-25T21:01:10Z'
      id: 0
      initiatedBy: {username: admin}
      revision: '@COMMIT0@'
      source: {path: ., repoURL: '@URL@', targetRevision: main}
    operationState:
      finishedAt: '2026-12-25T21:01:12Z'
      message: successfully synced (no more tasks)
      operation:
        initiatedBy: {username: admin}
        retry: {}
        sync:
          dryRun: true
          prune: true
          revision: '@COMMIT0@'
          source: {path: ., repoURL: '@URL@', targetRevision: main}
          syncStrategy:
            hook: {}
      phase: Succeeded
      startedAt: '2026-12-25T21:01:12Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Succeeded, kind: ConfigMap, message: pruned (dry run), name: flags, namespace: '@APP@',
          status: Pruned, syncPhase: Sync, version: v1}
        - {group: '', hookPhase: Succeeded, kind: ConfigMap, message: configmap/flags created (dry run),
          name: flags, namespace: '@APP@-new', status: Synced, syncPhase: Sync, version: v1}
        revision: '@COMMIT0@'
        source: {path: ., repoURL: '@URL@', targetRevision: main}
    reconciledAt: '2026-12-25T21:01:13Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: flags, namespace: '@APP@-new', status: OutOfSync, version: v1}
    - {kind: ConfigMap, name: flags, namespace: '@APP@', requiresPruning: true, status: OutOfSync, version: v1}
    sourceHydrator: {}
    sourceType: Directory
    summary: {}
    sync:
      comparedTo:
        destination: {name: in-cluster, namespace: '@APP@-new'}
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
      time: '2026-12-25T21:01:10Z'
    name: flags
    namespace: '@APP@'
