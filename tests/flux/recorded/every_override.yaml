# Written by scripts/record_flux.py.
objects:
- apiVersion: v1
  data: {colour: blue, size: big}
  kind: ConfigMap
  metadata:
    annotations: {config.kubernetes.io/origin: 'path: ../extra/m.yaml

        '}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-every-override,
      team: shop}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
          f:size: {}
        f:metadata:
          f:annotations:
            f:config.kubernetes.io/origin: {}
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
            f:team: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:43:42Z'
    name: extra
    namespace: flux-every-override
- apiVersion: v1
  data: {long: 'several words that are long and several words that are long, which makes a line that is
      folded in another place than before', pin: code-4711, plain: text, shell: '$zone ${zone} small NORTH
      or nexth rth 5', zone: north}
  kind: ConfigMap
  metadata:
    annotations: {config.kubernetes.io/origin: 'path: deep/filled.yml

        '}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-every-override,
      team: shop}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:long: {}
          f:pin: {}
          f:plain: {}
          f:shell: {}
          f:zone: {}
        f:metadata:
          f:annotations:
            f:config.kubernetes.io/origin: {}
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
            f:team: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:43:42Z'
    name: filled
    namespace: flux-every-override
- apiVersion: v1
  data: {colour: blue, size: big}
  kind: ConfigMap
  metadata:
    annotations: {config.kubernetes.io/origin: 'path: old.yaml

        ', kustomize.toolkit.fluxcd.io/prune: disabled}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-every-override,
      team: shop}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
          f:size: {}
        f:metadata:
          f:annotations:
            f:config.kubernetes.io/origin: {}
            f:kustomize.toolkit.fluxcd.io/prune: {}
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
            f:team: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:43:42Z'
    name: kept
    namespace: flux-every-override
- apiVersion: v1
  data: {colour: blue, size: big}
  kind: ConfigMap
  metadata:
    annotations: {config.kubernetes.io/origin: 'path: lent/lent.yaml

        '}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-every-override,
      team: shop}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
          f:size: {}
        f:metadata:
          f:annotations:
            f:config.kubernetes.io/origin: {}
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
            f:team: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:43:42Z'
    name: lent
    namespace: flux-every-override
- apiVersion: v1
  data: {colour: blue, size: big}
  kind: ConfigMap
  metadata:
    annotations: {config.kubernetes.io/origin: 'path: marks.yaml

        ', kustomize.toolkit.fluxcd.io/ssa: merge}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-every-override,
      team: shop}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
          f:size: {}
        f:metadata:
          f:annotations:
            f:config.kubernetes.io/origin: {}
            f:kustomize.toolkit.fluxcd.io/ssa: {}
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
            f:team: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:43:42Z'
    name: merged
    namespace: flux-every-override
- apiVersion: v1
  data: {colour: blue, size: big}
  kind: ConfigMap
  metadata:
    annotations: {config.kubernetes.io/origin: 'path: old.yaml

        '}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-every-override,
      team: shop}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
          f:size: {}
        f:metadata:
          f:annotations:
            f:config.kubernetes.io/origin: {}
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
            f:team: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:43:42Z'
    name: old
    namespace: flux-every-override
- apiVersion: v1
  data: {colour: blue, size: big}
  kind: ConfigMap
  metadata:
    annotations: {config.kubernetes.io/origin: 'path: drafts/ready.yaml

        '}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-every-override,
      team: shop}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
          f:size: {}
        f:metadata:
          f:annotations:
            f:config.kubernetes.io/origin: {}
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
            f:team: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:43:42Z'
    name: ready
    namespace: flux-every-override
- apiVersion: v1
  data: {colour: blue, size: big}
  kind: ConfigMap
  metadata:
    annotations: {config.kubernetes.io/origin: 'path: marks.yaml

        ', kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-every-override,
      team: shop}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
          f:size: {}
        f:metadata:
          f:annotations:
            f:config.kubernetes.io/origin: {}
            f:kustomize.toolkit.fluxcd.io/ssa: {}
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
            f:team: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:43:42Z'
    name: seed
    namespace: flux-every-override
- apiVersion: v1
  data: {pin: public, words: "several words\n that are long", zone: north}
  kind: ConfigMap
  metadata:
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:pin: {}
          f:words: {}
          f:zone: {}
      manager: kubectl-create
      operation: Update
      time: '2026-12-25T21:43:33Z'
    name: vars
    namespace: flux-every-override
- apiVersion: v1
  data: {pin: NDcxMQ==}
  kind: Secret
  metadata:
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:pin: {}
        f:type: {}
      manager: kubectl-create
      operation: Update
      time: '2026-12-25T21:43:33Z'
    name: vars
    namespace: flux-every-override
  type: Opaque
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations: {config.kubernetes.io/origin: 'path: ../base/web.yaml

        '}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-every-override,
      team: shop}
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:config.kubernetes.io/origin: {}
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
            f:team: {}
        f:spec:
          f:replicas: {}
          f:selector: {}
          f:strategy: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"app"}:
                  .: {}
                  f:args: {}
                  f:env:
                    k:{"name":"MODE"}:
                      .: {}
                      f:name: {}
                      f:value: {}
                    k:{"name":"REGION"}:
                      .: {}
                      f:name: {}
                      f:value: {}
                  f:image: {}
                  f:name: {}
                  f:resources: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:43:42Z'
    name: web
    namespace: flux-every-override
  spec:
    progressDeadlineSeconds: 600
    replicas: 3
    revisionHistoryLimit: 10
    selector:
      matchLabels: {app: web}
    strategy:
      rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}
      type: RollingUpdate
    template:
      metadata:
        labels: {app: web}
      spec:
        containers:
        - args: [--port, '80']
          env:
          - {name: REGION, value: eu}
          - {name: MODE, value: fast}
          image: registry.example.com/web:1.2
          imagePullPolicy: IfNotPresent
          name: app
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: GitRepository
  metadata:
    annotations: {}
    name: library
    namespace: flux-every-override
  spec:
    interval: 1h
    ref: {branch: main}
    timeout: 1m
    url: http://@HOST@/library.git
  status:
    artifact: {digest: 'sha256:45db4aae7894352c169716b84324ee4b3641a5f179cb68fe4a02997d8f77f9c7', lastUpdateTime: '2026-12-25T21:43:35Z',
      path: gitrepository/flux-every-override/library/@VERSION0@.tar.gz, revision: 'main@sha1:@VERSION0@',
      size: 238}
    conditions:
    - {lastTransitionTime: '2026-12-25T21:43:35Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: Ready}
    - {lastTransitionTime: '2026-12-25T21:43:35Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: ArtifactInStorage}
    observedGeneration: 1
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: GitRepository
  metadata:
    annotations: {}
    name: shop
    namespace: flux-every-override
  spec:
    ignore: /prod/sample.yaml
    include:
    - fromPath: maps
      repository: {name: library}
      toPath: prod/lent
    interval: 1h
    ref: {branch: main}
    timeout: 1m
    url: http://@HOST@/shop.git
  status:
    artifact: {digest: 'sha256:c6b4968fffe9087222c777d847f96f3c99f2032bfa317d742b31d2f9503deb9f', lastUpdateTime: '2026-12-25T21:43:50Z',
      path: gitrepository/flux-every-override/shop/@VERSION2@.tar.gz, revision: 'main@sha1:@VERSION2@',
      size: 1024}
    conditions:
    - {lastTransitionTime: '2026-12-25T21:43:50Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: Ready}
    - {lastTransitionTime: '2026-12-25T21:43:50Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: ArtifactInStorage}
    includedArtifacts:
    - {digest: 'sha256:45db4aae7894352c169716b84324ee4b3641a5f179cb68fe4a02997d8f77f9c7', lastUpdateTime: '2026-12-25T21:43:35Z',
      path: gitrepository/flux-every-override/library/@VERSION0@.tar.gz, revision: 'main@sha1:@VERSION0@',
      size: 238}
    observedGeneration: 1
    observedIgnore: /prod/sample.yaml
    observedInclude:
    - fromPath: maps
      repository: {name: library}
      toPath: prod/lent
- apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    annotations: {}
    name: shop
    namespace: flux-every-override
  spec:
    buildMetadata: [originAnnotations]
    commonMetadata:
      labels: {team: shop}
    components: [../extra, ../absent]
    ignore:
    - paths: [/spec/replicas]
      target: {kind: Deploy.*}
    ignoreMissingComponents: true
    images:
    - {name: registry.example.com/web, newTag: '1.2'}
    interval: 1h
    patches:
    - patch: '- {op: replace, path: /spec/replicas, value: 3}'
      target: {kind: Deployment}
    path: ./prod
    postBuild:
      substituteFrom:
      - {kind: ConfigMap, name: vars}
      - {kind: Secret, name: vars}
    prune: false
    sourceRef: {kind: GitRepository, name: shop}
    targetNamespace: flux-every-override
    timeout: 1m
  status:
    conditions:
    - {lastTransitionTime: '2026-12-25T21:43:58Z', observedGeneration: 1, reason: ReconciliationSucceeded,
      status: 'True', type: Ready}
    history:
    - digest: sha256:3ada763daaf7378f9a951e2ed940948ae8c8e5cd3f6bce9c5ddd8f95de7b8e95
      firstReconciled: '2026-12-25T21:43:53Z'
      lastReconciled: '2026-12-25T21:43:58Z'
      lastReconciledDuration: 2.787078661s
      lastReconciledStatus: ReconciliationSucceeded
      metadata: {revision: 'main@sha1:@VERSION2@'}
      totalReconciliations: 2
    - digest: sha256:7a069519df421fafc836bbb185b7e021c2d22e427274911bcd19b1e65a8082ca
      firstReconciled: '2026-12-25T21:43:42Z'
      lastReconciled: '2026-12-25T21:43:47Z'
      lastReconciledDuration: 2.456185994s
      lastReconciledStatus: ReconciliationSucceeded
      metadata: {revision: 'main@sha1:@VERSION1@'}
      totalReconciliations: 2
    inventory:
      entries:
      - {id: flux-every-override_extra__ConfigMap, v: v1}
      - {id: flux-every-override_filled__ConfigMap, v: v1}
      - {id: flux-every-override_ignored__ConfigMap, v: v1}
      - {id: flux-every-override_lent__ConfigMap, v: v1}
      - {id: flux-every-override_merged__ConfigMap, v: v1}
      - {id: flux-every-override_ready__ConfigMap, v: v1}
      - {id: flux-every-override_seed__ConfigMap, v: v1}
      - {id: flux-every-override_web_apps_Deployment, v: v1}
    lastAppliedRevision: main@sha1:@VERSION2@
    lastAttemptedRevision: main@sha1:@VERSION2@
    observedGeneration: 1
published:
- files:
    maps/lent.yaml:
      apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata: {name: lent}
    other.yaml:
      apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata: {name: x}
  repository: library
- files:
    base/web.yaml:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
            - args: [--port, '80']
              env:
              - {name: REGION, value: eu}
              - {name: MODE, value: fast}
              image: registry.example.com/web:1.0
              name: app
    extra/kustomization.yaml:
      kind: Component
      resources: [m.yaml]
    extra/m.yaml:
      apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata: {name: extra}
    prod/.sourceignore: 'drafts/

      !drafts/ready.yaml

      '
    prod/deep/filled.yml: "\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: filled}\ndata:\n  zone:\
      \ ${zone}  # Set for each cluster.\n  shell: $zone $${zone} ${size:=small} ${zone^^} ${zone:1:2}\
      \ ${zone/or/ex} ${zone#*o} ${#zone}\n  long: ${words} and ${words}, which makes a line that is folded\
      \ in another place than before\n  pin: code-${pin}\n  plain: text\n"
    prod/drafts/next.yaml:
      apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata: {name: next}
    prod/drafts/ready.yaml:
      apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata: {name: ready}
    prod/marks.yaml:
    - apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata:
        annotations: {kustomize.toolkit.fluxcd.io/ssa: merge}
        name: merged
    - apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata:
        annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}
        name: seed
    - apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata:
        annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}
        name: ignored
    prod/old.yaml:
    - apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata: {name: old}
    - apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata:
        annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
        name: kept
    prod/sample.yaml:
      apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata: {name: sample}
    prod/web/kustomization.yaml: 'resources: [../../base/web.yaml]

      '
    prod/web/unlisted.yaml:
      apiVersion: v1
      data: {colour: blue, size: big}
      kind: ConfigMap
      metadata: {name: unlisted}
  repository: shop
- files: {prod/old.yaml: null}
  repository: shop
