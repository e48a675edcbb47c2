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
      time: '2026-12-25T21:05:34Z'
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
      time: '2026-12-25T21:05:34Z'
    name: '@APP@'
  spec:
    destination: {name: in-cluster, namespace: '@APP@'}
    project: default
    source: {path: ., repoURL: '@URL@', targetRevision: main}
  status:
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-25T21:05:27Z', status: Healthy}
    history:
    - deployStartedAt: '2026-12-25T21:05:26Z'
      deployedAt: '2026-12-25T21:05:27Z'
      id: 0
      initiatedBy: {username: admin}
      revision: '@COMMIT0@'
      source: {path: ., repoURL: '@URL@', targetRevision: main}
    operationState:
      finishedAt: '2026-12-25T21:05:33Z'
      message: 'one or more objects failed to apply, reason: ConfigMap "Not_Valid" is invalid: metadata.name:
        Invalid value: "Not_Valid": a lowercase RFC 1123 subdomain must consist of lower case alphanumeric
        characters, ''-'' or ''.'', and must start and end with an alphanumeric character (e.g. ''example.com'',
        regex used for validation is ''[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*'')'
      operation:
        initiatedBy: {username: admin}
        retry: {}
        sync:
          revision: '@COMMIT1@'
          source: {path: ., repoURL: '@URL@', targetRevision: main}
          syncStrategy:
            hook: {}
      phase: Failed
      startedAt: '2026-12-25T21:05:29Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Succeeded, kind: ConfigMap, message: configmap/flags configured, name: flags,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        - {group: '', hookPhase: Failed, kind: ConfigMap, message: 'ConfigMap "Not_Valid" is invalid:
            metadata.name: Invalid value: "Not_Valid": a lowercase RFC 1123 subdomain must consist of
            lower case alphanumeric characters, ''-'' or ''.'', and must start and end with an alphanumeric
            character (e.g. ''example.com'', regex used for validation is ''[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*'')',
          name: Not_Valid, namespace: '@APP@', status: SyncFailed, syncPhase: Sync, version: v1}
        revision: '@COMMIT1@'
        source: {path: ., repoURL: '@URL@', targetRevision: main}
    reconciledAt: '2026-12-25T21:05:34Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: Not_Valid, namespace: '@APP@', status: OutOfSync, syncWave: 1, version: v1}
    - {kind: ConfigMap, name: flags, namespace: '@APP@', status: OutOfSync, version: v1}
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
- bad.yaml:
  - apiVersion: v1
    data: {colour: blue, size: big}
    kind: ConfigMap
    metadata:
      annotations: {argocd.argoproj.io/sync-wave: '1'}
      name: Not_Valid
  flags.yaml:
  - apiVersion: v1
    data: {colour: green}
    kind: ConfigMap
    metadata: {name: flags}
objects:
- apiVersion: v1
  data: {colour: red}
  kind: ConfigMap
  metadata:
    annotations: {argocd.argoproj.io/tracking-id: '@APP@:/ConfigMap:@APP@/flags', kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","data":{"colour":"green"},"kind":"ConfigMap","metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"@APP@:/ConfigMap:@APP@/flags"},"name":"flags","namespace":"@APP@"}}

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
      time: '2026-12-25T21:05:31Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
      manager: kubectl-patch
      operation: Update
      time: '2026-12-25T21:05:34Z'
    name: flags
    namespace: '@APP@'
