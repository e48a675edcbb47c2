# Written by scripts/record_flux.py.
objects:
- apiVersion: v1
  data: {zone: north}
  kind: ConfigMap
  metadata:
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-encrypted-artifact}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:zone: {}
        f:metadata:
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:47:07Z'
    name: flags
    namespace: flux-encrypted-artifact
- apiVersion: v1
  data: {dial: dial-canary}
  kind: ConfigMap
  metadata:
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-encrypted-artifact}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:dial: {}
        f:metadata:
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:47:07Z'
    name: sealed
    namespace: flux-encrypted-artifact
- apiVersion: v1
  data: {zone: north}
  kind: ConfigMap
  metadata:
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:zone: {}
      manager: kubectl-create
      operation: Update
      time: '2026-12-25T21:47:05Z'
    name: vars
    namespace: flux-encrypted-artifact
- apiVersion: v1
  data: {TOKEN: ZW52LWNhbmFyeQ==}
  kind: Secret
  metadata:
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-encrypted-artifact}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:TOKEN: {}
        f:metadata:
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
        f:type: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:47:07Z'
    name: api-8957dt8gdg
    namespace: flux-encrypted-artifact
  type: Opaque
- apiVersion: v1
  data: {pin: cGluLWNhbmFyeQ==, user: dXNlci1jYW5hcnk=}
  kind: Secret
  metadata:
    labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-encrypted-artifact}
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:pin: {}
          f:user: {}
        f:metadata:
          f:labels:
            f:kustomize.toolkit.fluxcd.io/name: {}
            f:kustomize.toolkit.fluxcd.io/namespace: {}
      manager: kustomize-controller
      operation: Apply
      time: '2026-12-25T21:47:07Z'
    name: db
    namespace: flux-encrypted-artifact
  type: Opaque
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    managedFields:
    - apiVersion: rbac.authorization.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:rules: {}
      manager: kubectl-create
      operation: Update
      time: '2026-12-25T21:47:03Z'
    name: tenant
    namespace: flux-encrypted-artifact
  rules:
  - apiGroups: ['']
    resources: [configmaps, secrets]
    verbs: ['*']
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    managedFields:
    - apiVersion: rbac.authorization.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:roleRef: {}
        f:subjects: {}
      manager: kubectl-create
      operation: Update
      time: '2026-12-25T21:47:03Z'
    name: tenant
    namespace: flux-encrypted-artifact
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}
  subjects:
  - {kind: ServiceAccount, name: tenant, namespace: flux-encrypted-artifact}
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: OCIRepository
  metadata:
    annotations: {}
    name: shop
    namespace: flux-encrypted-artifact
  spec: {insecure: true, interval: 1h, provider: generic, timeout: 1m, url: 'oci://@HOST@/shop'}
  status:
    artifact: {digest: 'sha256:835a85c637b90d8943bf698a708454912d5c97ddc8562cff2213de1de1b84c27', lastUpdateTime: '2026-12-25T21:47:06Z',
      path: ocirepository/flux-encrypted-artifact/shop/@VERSION0@.tar.gz, revision: latest@@VERSION0@,
      size: 2277}
    conditions:
    - {lastTransitionTime: '2026-12-25T21:47:06Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: Ready}
    - {lastTransitionTime: '2026-12-25T21:47:06Z', observedGeneration: 1, reason: Succeeded, status: 'True',
      type: ArtifactInStorage}
    observedGeneration: 1
- apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    annotations: {}
    name: shop
    namespace: flux-encrypted-artifact
  spec:
    decryption:
      provider: sops
      secretRef: {name: age}
    interval: 1h
    postBuild:
      substituteFrom:
      - {kind: ConfigMap, name: vars}
    prune: true
    serviceAccountName: tenant
    sourceRef: {kind: OCIRepository, name: shop}
    targetNamespace: flux-encrypted-artifact
    timeout: 1m
  status:
    conditions:
    - {lastTransitionTime: '2026-12-25T21:47:08Z', observedGeneration: 1, reason: ReconciliationSucceeded,
      status: 'True', type: Ready}
    history:
    - digest: sha256:04fc1c7fc2fe619a9e344043f14abcc2cf144933a6c20ac4c614b947c86cc6de
      firstReconciled: '2026-12-25T21:47:07Z'
      lastReconciled: '2026-12-25T21:47:08Z'
      lastReconciledDuration: 781.733604ms
      lastReconciledStatus: ReconciliationSucceeded
      metadata: {revision: latest@@VERSION0@}
      totalReconciliations: 2
    inventory:
      entries:
      - {id: flux-encrypted-artifact_flags__ConfigMap, v: v1}
      - {id: flux-encrypted-artifact_sealed__ConfigMap, v: v1}
      - {id: flux-encrypted-artifact_api-8957dt8gdg__Secret, v: v1}
      - {id: flux-encrypted-artifact_db__Secret, v: v1}
    lastAppliedRevision: latest@@VERSION0@
    lastAttemptedRevision: latest@@VERSION0@
    observedGeneration: 1
published:
- files:
    api.env: 'TOKEN=ENC[AES256_GCM,data:SZ/cwVSTp5q9gw==,iv:WoVIJWFZyQjMy1fBfvKPX6sadQG1gQm5EQwSuOZsqO4=,tag:FPRwup/dbPDQm1OUI5tqhQ==,type:str]

      sops_age__list_0__map_enc=-----BEGIN AGE ENCRYPTED FILE-----\nYWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBabTVvTEZnZWRaa0ZmVElQ\nOFJYTXRObE4xQWdZbmd4M3cxc3Z1QW1FZ0QwCms3TW9zYkVkQ1paZ3dPNHZldjlF\nQy93ZHA5YW9lRWdQSlFaVEZOV3B5bnMKLS0tIExCT1I2WjhSa0x3eVIzR21nbmcx\nNThRL2dxckU1Z2tZOGN5dWRFS2FvY00KnoiJXD45lxih1BYr3gbH0PLMODNflxY2\nJptP9mQlgQFsQHEB+U32oFdR06ADEmNs5daCcU6L39EyNl1SGsuFaQ==\n-----END
      AGE ENCRYPTED FILE-----\n

      sops_age__list_0__map_recipient=age1pf0ernl67frq2say3twpny6lu8ca7kmefq5v3e65sagv3jux4qls94zsp6

      sops_lastmodified=2026-12-25T21:47:03Z

      sops_mac=ENC[AES256_GCM,data:n6HFM5z/ntMU63x8HIXXcFUI5ZIB4UDSR/2ZgEeieGb83ujz64GDobt1B68EJVwYuc6nHepoyXwSghAXK2pVkzFxdDKDBKwLzU59S+zDIg8xJ7Xe0/45WJA1vR+dA22Jp1gCYKARQllQhTMz1adCW9M75+dx7uZGNgTsliV4kaY=,iv:S8aTYMqnbmZocY9G7ixobpvVHT4FyHWm2P3Nhc8LWPo=,tag:grLmT/JTUKizc8YQrBkHfw==,type:str]

      sops_unencrypted_suffix=_unencrypted

      sops_version=3.13.1

      '
    db.yaml: "apiVersion: v1\nkind: Secret\nmetadata:\n    name: db\nstringData:\n    user: ENC[AES256_GCM,data:tXKhphzNWEd6dBc=,iv:CvG9YAFxcWNe0+pynQt25wy54BUfSV9nYHebTAYj7vY=,tag:kC/zHbr2RkOHG7wy4K0tvA==,type:str]\n\
      \    pin: ENC[AES256_GCM,data:EzMZz2egTwETNw==,iv:Mu7oumeMMnnZZzccF3+Z96EP+cr68DA2SG1fCIuj3RQ=,tag:e87RMA82uOAIL6EbA4BH6Q==,type:str]\n\
      sops:\n    age:\n        - enc: |\n            -----BEGIN AGE ENCRYPTED FILE-----\n            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA0Q2tTUnR2N2hIZE1uRDdH\n\
      \            Vk1NL2drdm9oREV6cjlHMkxLL25HT1p0YWpFCitvNmNxL1VkVG5ncEFZNURxSDlL\n            SmEra3RYZzNNd1huNzVPeEJ4OXBSaXcKLS0tIDZLOGQ5Ri9iSDFiTkR3WE5HV1ZS\n\
      \            eEwrZlNZWkhtc1pFdDM0TkhzOUJtVmcK8H/a/hM1oon6PAzyVpXKH5RyIwZlkBNk\n            ZhAmHUKkLjXyhEmSWlhKqy58ascb3Ku3yQikS/WkimEgw3Qy1QQ9rw==\n\
      \            -----END AGE ENCRYPTED FILE-----\n          recipient: age1pf0ernl67frq2say3twpny6lu8ca7kmefq5v3e65sagv3jux4qls94zsp6\n\
      \    encrypted_regex: ^(data|stringData)$\n    lastmodified: \"2026-12-25T21:47:03Z\"\n    mac:\
      \ ENC[AES256_GCM,data:9VA8L6GHpsn77ZkOMgTeZODQGfw47x0BAvWc0VzhnxjJLG43WHkFhO1mzTdxTMiDbLGQj8no366DzA0cEY5yhoGue44i4D6/VDvjM5Qti13GHHyGkRj0VLmLJxRmfS/RVCpXUYrB1PdKCV96eTTt43BBtBfnPFqVaEc8xk+KsEg=,iv:AY4wib3r3gdaqHmAXecyrNpp7iE47mnXsd1Q/vOaTlQ=,tag:MuZIZ2PQ9p2JkEyIGsQ2Dg==,type:str]\n\
      \    version: 3.13.1\n"
    flags.yaml:
      apiVersion: v1
      data: {zone: '${zone}'}
      kind: ConfigMap
      metadata: {name: flags}
    kustomization.yaml:
      resources: [db.yaml, sealed.yaml, flags.yaml]
      secretGenerator:
      - envs: [api.env]
        name: api
    sealed.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n    name: sealed\ndata:\n    dial: ENC[AES256_GCM,data:13h6bd+Pxf54Gfk=,iv:aCnT0DPuTNynoYxm7368ae1dEkGg5uqcntn721SuA8o=,tag:c/CThY8c1KyV88uEtrSdDw==,type:str]\n\
      sops:\n    age:\n        - enc: |\n            -----BEGIN AGE ENCRYPTED FILE-----\n            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBTUVplT0RjckYxWkxVM3A0\n\
      \            N3RTYm9UV2hsWm1LeDZRUlJ5R2tIVDZlaldRCmhJMG5wRk9OYXFYLzBOeWlqSXBG\n            Yi9zWnliN2NJS2pOVVQvMzVzMk5mMmMKLS0tIElzZW83T1YrV3F6SHhmYjZJQlAx\n\
      \            a2xJcVJDb2Jacjg5ekhTK0Zmb3AweGsK/kj8GHuQAgG8oZHARuCRcd8aPeY+L0L1\n            DwJtx6nKAw8kjFT/hNZTyqlCKARH3bygWCHcK/52rKDlkHboHlkaJA==\n\
      \            -----END AGE ENCRYPTED FILE-----\n          recipient: age1pf0ernl67frq2say3twpny6lu8ca7kmefq5v3e65sagv3jux4qls94zsp6\n\
      \    encrypted_regex: ^(data|stringData)$\n    lastmodified: \"2026-12-25T21:47:03Z\"\n    mac:\
      \ ENC[AES256_GCM,data:v02LdonGmaFTPkHhkP8byneCHI08LKrAh6YCgGns18HmGO4+E4ZBzqQEjKJVzTulRAFopOC477398zWPMb7cwvJnEXUxtQWw/cxzGi4agyLY4WJRzudrFNXBEoNjIYZlbO+I6k8S4uqG9ZkXIqUOb0LIZVmztR4XbUuBQO5Qrkg=,iv:m4AodBRG9Y/F88gYHdkCDzTy8hL5NeMHFqBHHJD2Vic=,tag:1DjATtwIpyeMZOZ8DMXdpg==,type:str]\n\
      \    version: 3.13.1\n"
