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
      time: '2026-12-31T06:21:53Z'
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
            f:syncOptions: {}
      manager: argocd-server
      operation: Update
      time: '2026-12-31T06:21:53Z'
    name: '@APP@'
  spec:
    destination: {name: in-cluster, namespace: '@APP@'}
    project: default
    source: {path: ., repoURL: '@URL@', targetRevision: main}
    syncPolicy:
      syncOptions: [ServerSideApply=true]
  status:
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-31T06:21:50Z', status: Healthy}
    history:
    - deployStartedAt: '2026-12-31T06:21:49Z'
      deployedAt: '2026-12-31T06:21:50Z'
      id: 0
      initiatedBy: {username: admin}
      revision: '@COMMIT0@'
      source: {path: ., repoURL: '@URL@', targetRevision: main}
    operationState:
      finishedAt: '2026-12-31T06:21:52Z'
      message: successfully synced (all tasks run)
      operation:
        initiatedBy: {username: admin}
        retry: {}
        sync:
          resources:
          - {kind: ConfigMap, name: flags, namespace: '@APP@'}
          revision: '@COMMIT1@'
          source: {path: ., repoURL: '@URL@', targetRevision: main}
          syncOptions: [ServerSideApply=true]
          syncStrategy:
            hook: {}
      phase: Succeeded
      startedAt: '2026-12-31T06:21:51Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Running, kind: ConfigMap, message: configmap/flags serverside-applied,
          name: flags, namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        revision: '@COMMIT1@'
        source: {path: ., repoURL: '@URL@', targetRevision: main}
    reconciledAt: '2026-12-31T06:21:53Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: flags, namespace: '@APP@', status: OutOfSync, version: v1}
    - {kind: ConfigMap, name: other, namespace: '@APP@', status: OutOfSync, version: v1}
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
  other.yaml:
  - apiVersion: v1
    data: {colour: blue}
    kind: ConfigMap
    metadata: {name: other}
- flags.yaml:
  - apiVersion: v1
    data: {colour: green}
    kind: ConfigMap
    metadata: {name: flags}
  other.yaml:
  - apiVersion: v1
    data: {colour: green}
    kind: ConfigMap
    metadata: {name: other}
objects:
- apiVersion: v1
  data: {colour: blue}
  kind: ConfigMap
  metadata:
    annotations: {argocd.argoproj.io/tracking-id: '@APP@:/ConfigMap:@APP@/flags'}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:argocd.argoproj.io/tracking-id: {}
      manager: argocd-controller
      operation: Apply
      time: '2026-12-31T06:21:50Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
      manager: kubectl-patch
      operation: Update
      time: '2026-12-31T06:21:52Z'
    name: flags
    namespace: '@APP@'
- apiVersion: v1
  data: {colour: blue}
  kind: ConfigMap
  metadata:
    annotations: {argocd.argoproj.io/tracking-id: '@APP@:/ConfigMap:@APP@/other'}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
        f:metadata:
          f:annotations:
            f:argocd.argoproj.io/tracking-id: {}
      manager: argocd-controller
      operation: Apply
      time: '2026-12-31T06:21:50Z'
    name: other
    namespace: '@APP@'
