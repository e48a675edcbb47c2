# Written by scripts/record_argocd.py.
application:
  apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    annotations: {argocd.argoproj.io/hydrate: normal, argocd.argoproj.io/manifest-generate-paths: .}
    managedFields:
    - apiVersion: argoproj.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1: {}
      manager: argocd-application-controller
      operation: Update
      time: '2026-12-25T21:06:11Z'
    - apiVersion: argoproj.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:argocd.argoproj.io/hydrate: {}
            f:argocd.argoproj.io/manifest-generate-paths: {}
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
      time: '2026-12-25T21:06:11Z'
    name: '@APP@'
  spec:
    destination: {name: in-cluster, namespace: '@APP@'}
    project: default
    source: {path: shop, repoURL: '@URL@', targetRevision: main}
  status:
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-25T21:06:07Z', status: Healthy}
    history:
    - deployStartedAt: '2026-12-25T21:06:07Z'
      deployedAt: '2026-12-25T21:06:07Z'
      id: 0
      initiatedBy: {username: admin}
      revision: '@COMMIT0@'
      source: {path: shop, repoURL: '@URL@', targetRevision: main}
    - deployStartedAt: '2026-12-25T21:06:09Z'
      deployedAt: '2026-12-25T21:06:10Z'
      id: 1
      initiatedBy: {username: admin}
      revision: '@COMMIT1@'
      source: {path: shop, repoURL: '@URL@', targetRevision: main}
    operationState:
      finishedAt: '2026-12-25T21:06:10Z'
      message: successfully synced (all tasks run)
      operation:
        initiatedBy: {username: admin}
        retry: {}
        sync:
          revision: '@COMMIT1@'
          source: {path: shop, repoURL: '@URL@', targetRevision: main}
          syncStrategy:
            hook: {}
      phase: Succeeded
      startedAt: '2026-12-25T21:06:09Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Running, kind: ConfigMap, message: configmap/flags unchanged, name: flags,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        revision: '@COMMIT1@'
        source: {path: shop, repoURL: '@URL@', targetRevision: main}
    reconciledAt: '2026-12-25T21:06:11Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: flags, namespace: '@APP@', status: OutOfSync, version: v1}
    sourceHydrator: {}
    sourceType: Kustomize
    summary: {}
    sync:
      comparedTo:
        destination: {name: in-cluster, namespace: '@APP@'}
        source: {path: shop, repoURL: '@URL@', targetRevision: main}
      revision: '@COMMIT1@'
      status: OutOfSync
argocd: v3.5.1
commits:
- base/flags.yaml:
  - apiVersion: v1
    data: {colour: blue}
    kind: ConfigMap
    metadata: {name: flags}
  base/kustomization.yaml: 'resources: [flags.yaml]'
  shop/kustomization.yaml: 'resources: [../base]'
- base/flags.yaml:
  - apiVersion: v1
    data: {colour: unreleased}
    kind: ConfigMap
    metadata: {name: flags}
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
      time: '2026-12-25T21:06:07Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
      manager: kubectl-patch
      operation: Update
      time: '2026-12-25T21:06:10Z'
    name: flags
    namespace: '@APP@'
