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
      time: '2026-12-25T21:06:01Z'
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
      time: '2026-12-25T21:06:01Z'
    name: '@APP@'
  spec:
    destination: {name: in-cluster, namespace: '@APP@'}
    project: default
    source: {path: ., repoURL: '@URL@', targetRevision: main}
  status:
    conditions:
    - {lastTransitionTime: '2026-12-25T21:06:01Z', message: 'Failed to load target state: failed to generate
        manifest for source 1 of 1: rpc error: code = FailedPrecondition desc = Failed to unmarshal "flags.yaml":
        failed to unmarshal manifest: error converting YAML to JSON: yaml: line 3: did not find expected
        node content', type: ComparisonError}
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-25T21:06:00Z', status: Healthy}
    history:
    - deployStartedAt: '2026-12-25T21:06:00Z'
      deployedAt: '2026-12-25T21:06:00Z'
      id: 0
      initiatedBy: {username: admin}
      revision: '@COMMIT0@'
      source: {path: ., repoURL: '@URL@', targetRevision: main}
    operationState:
      finishedAt: '2026-12-25T21:06:00Z'
      message: successfully synced (all tasks run)
      operation:
        initiatedBy: {username: admin}
        retry: {}
        sync:
          revision: '@COMMIT0@'
          source: {path: ., repoURL: '@URL@', targetRevision: main}
          syncStrategy:
            hook: {}
      phase: Succeeded
      startedAt: '2026-12-25T21:06:00Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Running, kind: ConfigMap, message: configmap/flags created, name: flags,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        revision: '@COMMIT0@'
        source: {path: ., repoURL: '@URL@', targetRevision: main}
    reconciledAt: '2026-12-25T21:06:01Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: flags, namespace: '@APP@', requiresPruning: true, status: Unknown, version: v1}
    sourceHydrator: {}
    summary: {}
    sync:
      comparedTo:
        destination: {name: in-cluster, namespace: '@APP@'}
        source: {path: ., repoURL: '@URL@', targetRevision: main}
      revision: main
      status: Unknown
argocd: v3.5.1
commits:
- flags.yaml:
  - apiVersion: v1
    data: {colour: blue}
    kind: ConfigMap
    metadata: {name: flags}
- {flags.yaml: 'apiVersion: v1

    kind: [

    metadata:'}
objects:
- apiVersion: v1
  data: {colour: red}
  kind: ConfigMap
  metadata:
    annotations: {argocd.argoproj.io/tracking-id: '@APP@:/ConfigMap:@APP@/flags', kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","data":{"colour":"blue"},"kind":"ConfigMap","metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"@APP@:/ConfigMap:@APP@/flags"},"name":"flags","namespace":"@APP@"}}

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
      time: '2026-12-25T21:06:00Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
      manager: kubectl-patch
      operation: Update
      time: '2026-12-25T21:06:01Z'
    name: flags
    namespace: '@APP@'
