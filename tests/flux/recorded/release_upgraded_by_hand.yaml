# Written by scripts/record_flux.py.
objects:
- apiVersion: v1
  data: {dial: 'tel:x4711', free: free, level: debug, post: done, zone: north}
  kind: ConfigMap
  metadata:
    annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: flux-release-upgraded-by-hand}
    labels: {app.kubernetes.io/managed-by: Helm, helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: flux-release-upgraded-by-hand}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:dial: {}
          f:free: {}
          f:post: {}
          f:zone: {}
        f:metadata:
          f:annotations:
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
            f:helm.toolkit.fluxcd.io/name: {}
            f:helm.toolkit.fluxcd.io/namespace: {}
      manager: helm-controller
      operation: Apply
      time: '2026-12-25T21:46:29Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:dial: {}
          f:free: {}
          f:level: {}
          f:zone: {}
        f:metadata:
          f:annotations:
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            f:app.kubernetes.io/managed-by: {}
      manager: helm
      operation: Apply
      time: '2026-12-25T21:46:31Z'
    name: shop
    namespace: flux-release-upgraded-by-hand
- apiVersion: v1
  data: {pin: eDQ3MTE=}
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
      time: '2026-12-25T21:46:24Z'
    name: db
    namespace: flux-release-upgraded-by-hand
  type: Opaque
- apiVersion: v1
  data: {release: SDRzSUFBQUFBQUFDLzVSVWYyL2JPQXo5S2didlh6dTEzYVZaQk95UHhsdlNZQjJLYmIwazllVXdLSmI4WTZFa3c1S3pla1cvKzRIS05WM3ZEamNNTUJ4VEpCOGZxY2M4Z09aS0FnTmJteFpDYUhScGdEMUEyWFRXZlJHeVJUTklBUXpTT0wySWtqUkt4N2Rwd2w1ZHNIUTZHay9HU1RJNVAzK2RRd2pJZnpGQlNGdDBUZXNhbzRIQlVsdkhFWVBDcUJhbGt4Q0NkZHoxbHJqMXJleXNGRkxBWXdoRnpUdEhISlYwWEhESDZmdGxGd2ZaMlNOc01vcEhNWVRBMjJaMU9qeWtoSU9tMkFQVFBXSUlUcW9XdVpNVzJCOG5zTlBobWVMdGFPQUtpYlV2Q0hlYldidFNxNkZJOGJEN2Fpcng5ZDE3bm1LZnZ6WFZ4M1RhNXdyMTdYcitMVk1KaXNWOGY3ZjVWTjlVcGxvdXh2VnUvZnZGOHNwTmx0bjRMVi9NQjVHTmIrN1dDUzZ2a21tbVB0Vmk4ZTRpYXk0cnFhWjlmbXVxTW92Zkw3UEw2dStjOWQzNlBzazNIM3J2L3p5YmxoOEo5eDZGV3RtYlp2YjZtdXpzc3BMbnRyckd2TjVkcmJBWXhqYmY1TGpMbnVMeklmYzh2am1xdGN4bUV6bGM5aXMxdDJLOStuNnR2TDhxTjFSN3R1ZnIrUXRzc1ZqWkcvMlNUNzVZOXNVQ2U5OUg5ZVlOaEtDTWNJMGY1bi9JSVlmSFAwTTRjT3hwN2c4Z2R2UnVHN29pYmJTa1N5bzdTZG4rSndTVUI0bkFqaW9ONFRzRlBjZmFvcGFLUDEzcDBYb21FTWR4RXZubk5vNlpmMGlGWllOVS9aanpNN29oRkVhWFRmVlB0dmV2SmtsQzdoT2p6dFZrSzY2YlVsb0hES0lvMnVyZmdzK203d3JKQWxMcTJiOFZ0dFhQU21YQklkbHFFaHpiNmlBUURVY1dPSW5NbDZNakdndnpiN0w4ZEZoQXd5R3pOZGF4UUJqdG5jU01CWjdZVnU4YkxWaVErVjQrOEhhcm4xYkpGMEsrazJqOVp4RFVFdFhJR1lQN3hvMUs3TzhMTVdyTUdhM0lzWW1maHRtV1U4TjBHSFVTSmJjeTZ0dXE0MEtLYURkRU5kZUNRSDZFM09vZnR6Z0o0UVJFWXZnL0pML3JMUTVmbEhTMW9UOGlhems4L2hVQUFQLy9HQUxQVE9nRUFBQT0=}
  kind: Secret
  metadata:
    labels: {modifiedAt: '1798235189', name: shop, owner: helm, status: superseded, version: '1'}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data: {}
        f:metadata:
          f:labels:
            .: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:version: {}
        f:type: {}
      manager: helm-controller
      operation: Update
      time: '2026-12-25T21:46:29Z'
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:release: {}
        f:metadata:
          f:labels:
            f:status: {}
      manager: Helm
      operation: Update
      time: '2026-12-25T21:46:31Z'
    name: sh.helm.release.v1.shop.v1
    namespace: flux-release-upgraded-by-hand
  type: helm.sh/release.v1
- apiVersion: v1
  data: {release: SDRzSUFBQUFBQUFDLzRTVWJXL2JOaERIdjRwd2V5dTVvbXpaRVlHK2lOWGFNWm9pYUp2S2pxYWhvRVhxb2VHRElGSnUxQ3pmZlNDOTJBMjZJWUJnSDQrOC8vMm91OU1qU0NJWVlOQ042c0NIVmxZSzhDTlViYS9OTjhvNnJrWkdBVU1VUnZNQVJVRVUzMFlJeitZNFNpYnhJa1pvTVoxZTVPQURKNjhFVE5Fa1J2UHBMRTVtaVEyZ1RKZDkyNWxXU2NEd3RhdDdRcGxYS3RGeFpoajRvQTB4Z3dZTUo5VW5IOHFHOU1ZU0NtWUlKWVpZKytVZERxelhSMUUwQ1NjaCtFQzZOanM1RDVIVjRhcThCeXdIem4wd1RIU2NHS1lCLzNrU096bmZDTkpOUmlLNFpYWUo0VzYzN0RLUmpXWEVEL3Z2cXFiZjMzOGdFUi95ZDZyK0ZDVkRMcmk4M2E1K3BBSnh1bDdkMyswK056ZTFxamZydU5sdnY4NDNWMmF4U2VOM1pMMGFhUnJmM0cwUjMxeWhKQldmRzdwK1AwL2J5NXFKWk1odlZWMmw0WWROZWxuL0c3TzkyejZnZlBkeGNQdGZsa24xeWVvK2NDb3lmZE11TDY3dE9yMnMyVlRYMXp4djlsY1pMOGRZNTd1Yzc5UG44L21ZTzQ0Znh1YmFwTXNGR3krSFRLdzAzV1kvcjRYYnI2dWR6YjI4Sjl2VkMyMjZ6dlNOZk1tVHJ6ZER1ZWFEdTBmOTlpMzRJQlExclh1WnYzZlBkQkxIc3lpWnpoY1hPVHo5NWNPQjhNRlc0QkhvM3Y1MnJTM1d3MnlCa0sxWDFUTXI1UDU4NE96QU9PQmp1L3J3VTBtN0tWVnZHbnRZbHcwVDVMbTh4OVVaSmd4REZMam5OZ3l4ZTJ3L1ZpMjMrWTh4cjZLakVGMkVGdDJIVXNtcXJmK1gvSm1Wc3YxUS93ZXNJTEt0bURhQUlRaUNRdjdoZlZGRFh6THMyWDUrODNzZkZ2TGN6OWc3b0VMZXQ1SmlMM1VjSDBsWHlPZmh3SVgwUE52UVI3RkNucHlXQW50L0I5YjJQQWRqVFFkNzlqdG1hOXIzZm5iYmxiVm9TMzQ1YkJqSDd0YUZMT1N2Y3hqNWJxaDBSMHBYUXo0OEJEM2pqR2dXRE1lNXA4RitEQm9pcVp2V2pvL2ZCRE9Oc2g4U3JRazgvUk1BQVAvL1paWFVnS2dFQUFBPQ==}
  kind: Secret
  metadata:
    labels: {modifiedAt: '1798235189', name: shop, owner: helm, status: deployed, version: '2'}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: Helm
      operation: Update
      time: '2026-12-25T21:46:31Z'
    name: sh.helm.release.v1.shop.v2
    namespace: flux-release-upgraded-by-hand
  type: helm.sh/release.v1
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: GitRepository
  metadata:
    annotations: {}
    name: shop
    namespace: flux-release-upgraded-by-hand
  spec:
    interval: 1h
    ref: {branch: main}
    timeout: 1m
    url: http://@HOST@/shop.git
  status:
    artifact: {digest: 'sha256:6c7f942ddf03edb4ddaf7e8aedca854cba6fe24c1a4b971d43904358c17a474e', lastUpdateTime: '2026-12-25T21:46:26Z',
      path: gitrepository/flux-release-upgraded-by-hand/shop/@VERSION0@.tar.gz, revision: 'main@sha1:@VERSION0@',
      size: 710}
    conditions:
    - {lastTransitionTime: '2026-12-25T21:46:26Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: Ready}
    - {lastTransitionTime: '2026-12-25T21:46:26Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: ArtifactInStorage}
    observedGeneration: 1
- apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    annotations: {}
    name: shop
    namespace: flux-release-upgraded-by-hand
  spec:
    interval: 1h
    path: apps
    postBuild:
      substitute: {zone: north}
    prune: true
    sourceRef: {kind: GitRepository, name: shop}
    targetNamespace: flux-release-upgraded-by-hand
    timeout: 1m
  status:
    conditions:
    - {lastTransitionTime: '2026-12-25T21:46:28Z', observedGeneration: 1, reason: ReconciliationSucceeded,
      status: 'True', type: Ready}
    history:
    - digest: sha256:14363c28ec5e77ca99a113a3b79ddf2a306d4bd9cf5c73041dda393bd4573d52
      firstReconciled: '2026-12-25T21:46:27Z'
      lastReconciled: '2026-12-25T21:46:28Z'
      lastReconciledDuration: 1.104253211s
      lastReconciledStatus: ReconciliationSucceeded
      metadata: {revision: 'main@sha1:@VERSION0@'}
      totalReconciliations: 2
    inventory:
      entries:
      - {id: flux-release-upgraded-by-hand_shop_helm.toolkit.fluxcd.io_HelmRelease, v: v2}
    lastAppliedRevision: main@sha1:@VERSION0@
    lastAttemptedRevision: main@sha1:@VERSION0@
    observedGeneration: 1
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    annotations: {}
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-release-upgraded-by-hand}
    managedFields:
    - apiVersion: helm.toolkit.fluxcd.io/v2
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:spec:
              .: {}
              f:chart: {}
              f:sourceRef:
                .: {}
                f:kind: {}
                f:name: {}
              f:version: {}
          f:driftDetection:
            .: {}
            f:ignore: {}
            f:mode: {}
          f:interval: {}
          f:postRenderers: {}
          f:values:
            .: {}
            f:zone: {}
          f:valuesFrom: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:46:27Z'
    name: shop
    namespace: flux-release-upgraded-by-hand
  spec:
    chart:
      spec:
        chart: chart
        sourceRef: {kind: GitRepository, name: shop}
        version: '*'
    driftDetection:
      ignore:
      - paths: [/data/free]
      mode: warn
    interval: 1h
    postRenderers:
    - kustomize:
        patches:
        - patch: '- {op: add, path: /data/post, value: done}'
          target: {kind: ConfigMap}
    values: {zone: north}
    valuesFrom:
    - {kind: Secret, name: db, targetPath: db.pin, valuesKey: pin}
  status:
    conditions:
    - {lastTransitionTime: '2026-12-25T21:46:30Z', observedGeneration: 1, reason: InstallSucceeded, status: 'True',
      type: Ready}
    - {lastTransitionTime: '2026-12-25T21:46:30Z', observedGeneration: 1, reason: NoDriftDetected, status: 'False',
      type: Drifted}
    - {lastTransitionTime: '2026-12-25T21:46:30Z', observedGeneration: 1, reason: InstallSucceeded, status: 'True',
      type: Released}
    helmChart: flux-release-upgraded-by-hand/flux-release-upgraded-by-hand-shop
    history:
    - {action: install, apiVersion: v2, chartName: shop, chartVersion: 1.0.0, configDigest: 'sha256:95e8859d197988da29d845cb4d8df8a0c6908fb8fb7e00c7422b109da77b8219',
      digest: 'sha256:a214bf6476f565b2f258b61c32009dda4b133543bb7df749bb420b110d33b19a', firstDeployed: '2026-12-25T21:46:29Z',
      lastDeployed: '2026-12-25T21:46:29Z', name: shop, namespace: flux-release-upgraded-by-hand, status: deployed,
      version: 1}
    inventory:
      entries:
      - {id: flux-release-upgraded-by-hand_shop__ConfigMap, v: v1}
    lastAttemptedConfigDigest: sha256:95e8859d197988da29d845cb4d8df8a0c6908fb8fb7e00c7422b109da77b8219
    lastAttemptedGeneration: 1
    lastAttemptedReleaseAction: install
    lastAttemptedReleaseActionDuration: 525.305206ms
    lastAttemptedRevision: 1.0.0
    observedGeneration: 1
    observedPostRenderersDigest: sha256:3ee1897256875441ae2be27a4ab86d02d902d62497aa44ae5b4dc45e71ae4c60
    storageNamespace: flux-release-upgraded-by-hand
published:
- files:
    apps/shop.yaml: "\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop}\n\
      spec:\n  interval: 1h\n  chart: {spec: {chart: chart, version: \"*\", sourceRef: {kind: GitRepository,\
      \ name: shop}}}\n  driftDetection: {mode: warn, ignore: [{paths: [/data/free]}]}\n  valuesFrom:\
      \ [{kind: Secret, name: db, valuesKey: pin, targetPath: db.pin}]\n  postRenderers:\n    - kustomize:\n\
      \        patches: [{target: {kind: ConfigMap}, patch: \"- {op: add, path: /data/post, value: done}\"\
      }]\n  values:\n    zone: ${zone}  # Set for each cluster.\n"
    chart/Chart.yaml: {apiVersion: v2, name: shop, version: 1.0.0}
    chart/templates/map.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}\n\
      data:\n  zone: |-\n    {{ .Values.zone }}\n  level: |-\n    {{ .Values.level }}\n  free: |-\n  \
      \  {{ .Values.free }}\n  dial: |-\n    tel:{{ .Values.db.pin }}\n"
    chart/values.yaml: '{zone: none, level: info, free: free, db: {pin: none}}'
  repository: shop
