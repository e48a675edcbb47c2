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
        f:operation:
          .: {}
          f:initiatedBy:
            .: {}
            f:username: {}
          f:retry: {}
          f:sync:
            .: {}
            f:revision: {}
            f:source:
              .: {}
              f:path: {}
              f:repoURL: {}
              f:targetRevision: {}
            f:syncStrategy:
              .: {}
              f:hook: {}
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
      time: '2026-12-25T21:06:30Z'
    - apiVersion: argoproj.io/v1alpha1
      fieldsType: FieldsV1
      fieldsV1: {}
      manager: argocd-application-controller
      operation: Update
      time: '2026-12-25T21:06:31Z'
    name: '@APP@'
  operation:
    initiatedBy: {username: admin}
    retry: {}
    sync:
      revision: '@COMMIT1@'
      source: {path: ., repoURL: '@URL@', targetRevision: main}
      syncStrategy:
        hook: {}
  spec:
    destination: {name: in-cluster, namespace: '@APP@'}
    project: default
    source: {path: ., repoURL: '@URL@', targetRevision: main}
  status:
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-25T21:06:23Z', status: Healthy}
    history:
    - deployStartedAt: '2026-12-25T21:06:21Z'
      deployedAt: '2026-12-25T21:06:22Z'
      id: 0
      initiatedBy: {username: admin}
      revision: '@COMMIT0@'
      source: {path: ., repoURL: '@URL@', targetRevision: main}
    operationState:
      message: waiting for completion of hook apps/Deployment/migrate
      operation:
        initiatedBy: {username: admin}
        retry: {}
        sync:
          revision: '@COMMIT1@'
          source: {path: ., repoURL: '@URL@', targetRevision: main}
          syncStrategy:
            hook: {}
      phase: Running
      startedAt: '2026-12-25T21:06:24Z'
      syncResult:
        resources:
        - {group: '', hookPhase: Succeeded, kind: ConfigMap, message: configmap/flags configured, name: flags,
          namespace: '@APP@', status: Synced, syncPhase: Sync, version: v1}
        - group: apps
          hookPhase: Running
          hookType: Sync
          images: ['registry.example.com/web:1.0']
          kind: Deployment
          message: 'Waiting for rollout to finish: 0 of 2 updated replicas are available...'
          name: migrate
          namespace: '@APP@'
          status: Synced
          syncPhase: Sync
          version: v1
        revision: '@COMMIT1@'
        source: {path: ., repoURL: '@URL@', targetRevision: main}
    reconciledAt: '2026-12-25T21:06:30Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: flags, namespace: '@APP@', status: Synced, version: v1}
    - {kind: ConfigMap, name: later, namespace: '@APP@', status: OutOfSync, syncWave: 2, version: v1}
    - {group: apps, hook: true, kind: Deployment, name: migrate, namespace: '@APP@', requiresPruning: true,
      syncWave: 1, version: v1}
    sourceHydrator: {}
    sourceType: Directory
    summary:
      images: ['registry.example.com/web:1.0']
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
- flags.yaml:
  - apiVersion: v1
    data: {colour: green}
    kind: ConfigMap
    metadata: {name: flags}
  hook.yaml:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      annotations: {argocd.argoproj.io/hook: Sync, argocd.argoproj.io/sync-wave: '1'}
      name: migrate
    spec:
      replicas: 2
      selector:
        matchLabels: {app: migrate}
      template:
        metadata:
          labels: {app: migrate}
        spec:
          containers:
          - args: [--port, '80']
            env:
            - {name: REGION, value: eu}
            - {name: MODE, value: fast}
            image: registry.example.com/web:1.0
            name: app
  later.yaml:
  - apiVersion: v1
    data: {colour: blue, size: big}
    kind: ConfigMap
    metadata:
      annotations: {argocd.argoproj.io/sync-wave: '2'}
      name: later
objects:
- apiVersion: v1
  data: {colour: green, debug: 'on'}
  kind: ConfigMap
  metadata:
    annotations: {argocd.argoproj.io/tracking-id: '@APP@:/ConfigMap:@APP@/flags', kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","data":{"colour":"green"},"kind":"ConfigMap","metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"@APP@:/ConfigMap:@APP@/flags"},"name":"flags","namespace":"@APP@"}}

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
      time: '2026-12-25T21:06:26Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:debug: {}
      manager: kubectl-patch
      operation: Update
      time: '2026-12-25T21:06:31Z'
    name: flags
    namespace: '@APP@'
