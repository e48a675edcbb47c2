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
      time: '2026-12-25T21:00:49Z'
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
      time: '2026-12-25T21:00:49Z'
    name: '@APP@'
  spec:
    destination: {name: in-cluster, namespace: '@APP@'}
    project: default
    source: {path: ., repoURL: '@URL@', targetRevision: main}
  status:
    controllerNamespace: argocd
    health: {lastTransitionTime: '2026-12-25T21:00:49Z', status: Missing}
    reconciledAt: '2026-12-25T21:00:49Z'
    resourceHealthSource: appTree
    resources:
    - {kind: ConfigMap, name: flags, namespace: '@APP@', status: OutOfSync, version: v1}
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
objects: []
