# Written by scripts/record_flux.py.
objects:
- apiVersion: v1
  data: {colour: green}
  kind: ConfigMap
  metadata:
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-awaiting-health}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:colour: {}
        f:metadata:
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:45:56Z'
    name: flags
    namespace: flux-awaiting-health
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations: {}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-awaiting-health}
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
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
      time: '2026-12-25T21:45:56Z'
    name: web
    namespace: flux-awaiting-health
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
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
          image: registry.example.com/web:1.0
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
    name: shop
    namespace: flux-awaiting-health
  spec:
    interval: 1h
    ref: {branch: main}
    timeout: 1m
    url: http://@HOST@/shop.git
  status:
    artifact: {digest: 'sha256:0e8b0f4725d7af09d456056a6b26774c2b506eb80067babeba901a2095416135', lastUpdateTime: '2026-12-25T21:45:53Z',
      path: gitrepository/flux-awaiting-health/shop/@VERSION1@.tar.gz, revision: 'main@sha1:@VERSION1@',
      size: 384}
    conditions:
    - {lastTransitionTime: '2026-12-25T21:45:53Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: Ready}
    - {lastTransitionTime: '2026-12-25T21:45:53Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: ArtifactInStorage}
    observedGeneration: 1
- apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    annotations: {}
    name: shop
    namespace: flux-awaiting-health
  spec:
    interval: 1h
    prune: true
    sourceRef: {kind: GitRepository, name: shop}
    targetNamespace: flux-awaiting-health
    timeout: 10m
    wait: true
  status:
    conditions:
    - {lastTransitionTime: '2026-12-25T21:45:56Z', observedGeneration: 1, reason: Progressing, status: 'True',
      type: Reconciling}
    - {lastTransitionTime: '2026-12-25T21:45:53Z', observedGeneration: 1, reason: Progressing, status: Unknown,
      type: Ready}
    - {lastTransitionTime: '2026-12-25T21:45:56Z', observedGeneration: 1, reason: Progressing, status: Unknown,
      type: Healthy}
    history:
    - digest: sha256:52cbdf663b5f7e91f601f30a86e434f9170c2a7555d47d3ac850fa07a9f46815
      firstReconciled: '2026-12-25T21:45:45Z'
      lastReconciled: '2026-12-25T21:45:50Z'
      lastReconciledDuration: 2.43661224s
      lastReconciledStatus: ReconciliationSucceeded
      metadata: {revision: 'main@sha1:@VERSION0@'}
      totalReconciliations: 2
    inventory:
      entries:
      - {id: flux-awaiting-health_flags__ConfigMap, v: v1}
      - {id: flux-awaiting-health_web_apps_Deployment, v: v1}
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
    flags.yaml:
      apiVersion: v1
      data: {colour: green}
      kind: ConfigMap
      metadata: {name: flags}
    web.yaml:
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
  repository: shop
