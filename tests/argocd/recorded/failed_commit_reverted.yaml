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
      time: '2026-12-25T21:05:57Z'
    - apiVersion: argoproj.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1: {}
      manager: argocd-application-controller
      operation: Update
      time: '2026-12-25T21:05:58Z'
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
    health: {lastTransitionTime: '2026-12-25T21:05:48Z', status: Healthy}
    history:
    - deployStartedAt: '2026-12-25T21:05:47Z'
      deployedAt: '2026-12-25T21:05:48Z'
      id: 0
      initiatedBy: {automated: true}
      revision: '@COMMIT0@'
      source: {path: ., repoURL: '@URL@', targetRevision: main}
    operationState:
      finishedAt: '2026-12-25T21:05:56Z'
      message: 'one or more synchronization tasks completed unsuccessfully, reason: ConfigMap "Not_Valid"
        is invalid: metadata.name: Invalid value: "Not_Valid": a lowercase RFC 1123 subdomain must consist
        of lower case alphanumeric characters, ''-'' or ''.'', and must start and end with an alphanumeric
        character (e.g. ''example.com'', regex used for validation is ''[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*'')
        (retried 1 times).'
      operation:
        initiatedBy: {automated: true}
        retry:
          backoff: {duration: 1s, factor: 2, maxDuration: 3m0s}
          limit: 1
        sync:
          revision: '@COMMIT1@'
          source: {path: ., repoURL: '@URL@', targetRevision: main}
      phase: Failed
      retryCount: 1
      startedAt: '2026-12-25T21:05:50Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Failed, kind: ConfigMap, message: 'ConfigMap "Not_Valid" is invalid:
            metadata.name: Invalid value: "Not_Valid": a lowercase RFC 1123 subdomain must consist of
            lower case alphanumeric characters, ''-'' or ''.'', and must start and end with an alphanumeric
            character (e.g. ''example.com'', regex used for validation is ''[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*'')',
          name: Not_Valid, namespace: '@APP@', status: SyncFailed, syncPhase: Sync, version: v1}
        - {group: '', hookPhase: Succeeded, kind: ConfigMap, message: configmap/flags unchanged, name: flags,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        revision: '@COMMIT1@'
        source: {path: ., repoURL: '@URL@', targetRevision: main}
    reconciledAt: '2026-12-25T21:05:57Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: flags, namespace: '@APP@', status: Synced, version: v1}
    sourceHydrator: {}
    sourceType: Directory
    summary: {}
    sync:
      comparedTo:
        destination: {name: in-cluster, namespace: '@APP@'}
        source: {path: ., repoURL: '@URL@', targetRevision: main}
      revision: '@COMMIT2@'
      status: Synced
argocd: v3.5.1
commits:
- flags.yaml:
  - apiVersion: v1
    data: {colour: blue}
    kind: ConfigMap
    metadata: {name: flags}
- bad.yaml:
  - apiVersion: v1
    data: {colour: blue, size: big}
    kind: ConfigMap
    metadata: {name: Not_Valid}
- {bad.yaml: null}
objects:
- apiVersion: v1
  data: {colour: blue, debug: 'on'}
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
      time: '2026-12-25T21:05:48Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:debug: {}
      manager: kubectl-patch
      operation: Update
      time: '2026-12-25T21:05:56Z'
    name: flags
    namespace: '@APP@'
