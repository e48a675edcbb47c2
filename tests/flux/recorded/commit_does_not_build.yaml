# Written by scripts/record_flux.py.
objects:
- apiVersion: v1
  data: {colour: blue, size: big}
  kind: ConfigMap
  metadata:
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-commit-does-not-build}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
          f:size: {}
        f:metadata:
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:46:14Z'
    name: flags
    namespace: flux-commit-does-not-build
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: GitRepository
  metadata:
    annotations: {}
    name: shop
    namespace: flux-commit-does-not-build
  spec:
    interval: 1h
    ref: {branch: main}
    timeout: 1m
    url: http://@HOST@/shop.git
  status:
    artifact: {digest: 'sha256:43211c9e27b1c3f3612574af9dc5fb8f3f86ca7516df7b74532b78dcb2c0e723', lastUpdateTime: '2026-12-25T21:46:17Z',
      path: gitrepository/flux-commit-does-not-build/shop/@VERSION1@.tar.gz, revision: 'main@sha1:@VERSION1@',
      size: 216}
    conditions:
    - {lastTransitionTime: '2026-12-25T21:46:17Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: Ready}
    - {lastTransitionTime: '2026-12-25T21:46:17Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: ArtifactInStorage}
    observedGeneration: 1
- apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    annotations: {}
    name: shop
    namespace: flux-commit-does-not-build
  spec:
    interval: 1h
    prune: true
    sourceRef: {kind: GitRepository, name: shop}
    targetNamespace: flux-commit-does-not-build
    timeout: 1m
  status:
    conditions:
    - {lastTransitionTime: '2026-12-25T21:46:18Z', observedGeneration: 1, reason: ProgressingWithRetry,
      status: 'True', type: Reconciling}
    - {lastTransitionTime: '2026-12-25T21:46:18Z', observedGeneration: 1, reason: BuildFailed, status: 'False',
      type: Ready}
    history:
    - digest: sha256:b3378dbe9c8de997a6c108e57a5f2e72e3e8dc8d4490c5ef342b8a5b3884a9d9
      firstReconciled: '2026-12-25T21:46:14Z'
      lastReconciled: '2026-12-25T21:46:16Z'
      lastReconciledDuration: 948.874856ms
      lastReconciledStatus: ReconciliationSucceeded
      metadata: {revision: 'main@sha1:@VERSION0@'}
      totalReconciliations: 2
    inventory:
      entries:
      - {id: flux-commit-does-not-build_flags__ConfigMap, v: v1}
    lastAppliedRevision: main@sha1:@VERSION0@
    lastAttemptedRevision: main@sha1:@VERSION1@
    observedGeneration: 1
published:
- files:
    flags.yaml:
      apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata: {name: flags}
  repository: shop
- files:
    broken.yaml: 'a: [1'
    flags.yaml:
      apiVersion: v1
      data: {colour: green}
      kind: ConfigMap
      metadata: {name: flags}
  repository: shop
