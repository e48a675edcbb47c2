# Recorded from a real API server by scripts/record_demo.py.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"argoproj.io/v1alpha1","kind":"AppProject","metadata":{"annotations":{},"name":"shop","namespace":"shop"},"spec":{"destinations":[{"name":"in-cluster","namespace":"shop"}],"sourceRepos":["https://git.example.com/shop.git"]}}
  creationTimestamp: "2026-12-25T10:27:18Z"
  generation: 2
  managedFields:
  - apiVersion: argoproj.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          ".": {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        ".": {}
        f:destinations: {}
        f:sourceRepos: {}
    manager: argocd-controller
    operation: Update
    time: "2026-12-25T10:27:18Z"
  - apiVersion: argoproj.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:roles: {}
    manager: argocd-server
    operation: Update
    time: "2026-12-25T10:27:19Z"
  name: shop
  namespace: shop
  resourceVersion: "271"
  uid: 4c381135-054d-4642-81e3-249601990086
spec:
  destinations:
  - name: in-cluster
    namespace: shop
  roles:
  - name: ci
    policies:
    - p, proj:shop:ci, applications, *, shop/*, allow
  sourceRepos:
  - https://git.example.com/shop.git
---
apiVersion: v1
data:
  app.ini: |
    [http]
    timeout = 60s
    retries = 3
  debug: "true"
kind: ConfigMap
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","data":{"app.ini":"[http]\ntimeout = 5s\nretries = 3\n"},"kind":"ConfigMap","metadata":{"annotations":{},"name":"settings","namespace":"shop"}}
  creationTimestamp: "2026-12-25T10:27:18Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data: {}
      f:metadata:
        f:annotations:
          ".": {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
    manager: argocd-controller
    operation: Update
    time: "2026-12-25T10:27:18Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:app.ini: {}
        f:debug: {}
    manager: kubectl-edit
    operation: Update
    time: "2026-12-25T10:27:19Z"
  name: settings
  namespace: shop
  resourceVersion: "272"
  uid: 545001b9-bb5a-410d-bdab-f71861c44962
---
apiVersion: example.org/v1alpha1
kind: Gadget
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"example.org/v1alpha1","kind":"Gadget","metadata":{"annotations":{},"name":"search","namespace":"shop"},"spec":{"size":"large"}}
  creationTimestamp: "2026-12-25T10:27:18Z"
  generation: 1
  managedFields:
  - apiVersion: example.org/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          ".": {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        ".": {}
        f:size: {}
        f:tier: {}
    manager: argocd-controller
    operation: Update
    time: "2026-12-25T10:27:18Z"
  name: search
  namespace: shop
  resourceVersion: "250"
  uid: 33de0a5f-6e7e-4c25-8e9a-5becccdf38a9
spec:
  size: large
  tier: standard
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "3"
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{},"name":"web","namespace":"shop"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"env":[{"name":"REGION","value":"eu"}],"image":"registry.example.com/web:1.4","name":"app","resources":{"requests":{"cpu":0.5,"memory":"1024Mi"}}}]}}}}
  creationTimestamp: "2026-12-25T10:27:18Z"
  generation: 4
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        f:progressDeadlineSeconds: {}
        f:replicas: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:strategy:
          f:rollingUpdate:
            ".": {}
            f:maxSurge: {}
            f:maxUnavailable: {}
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              ".": {}
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                ".": {}
                f:env:
                  ".": {}
                  k:{"name":"LEGACY_CHECKOUT"}:
                    ".": {}
                    f:name: {}
                    f:value: {}
                  k:{"name":"REGION"}:
                    ".": {}
                    f:name: {}
                    f:value: {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources:
                  ".": {}
                  f:requests:
                    ".": {}
                    f:cpu: {}
                    f:memory: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
    manager: argocd-controller
    operation: Update
    time: "2026-12-25T10:27:18Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:template:
          f:spec:
            f:containers:
              k:{"name":"app"}:
                f:env:
                  k:{"name":"TRACE"}:
                    ".": {}
                    f:name: {}
                    f:value: {}
    manager: argocd-server
    operation: Update
    time: "2026-12-25T10:27:19Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          ".": {}
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:conditions:
          ".": {}
          k:{"type":"Available"}:
            ".": {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            ".": {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
        f:replicas: {}
        f:unavailableReplicas: {}
        f:updatedReplicas: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-25T10:27:19Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:template:
          f:metadata:
            f:annotations:
              ".": {}
              f:kubectl.kubernetes.io/restartedAt: {}
    manager: kubectl-rollout
    operation: Update
    time: "2026-12-25T10:27:19Z"
  name: web
  namespace: shop
  resourceVersion: "319"
  uid: 4bbf04dd-8c32-4e9f-b26f-ec841975b31f
spec:
  progressDeadlineSeconds: 600
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        kubectl.kubernetes.io/restartedAt: "2026-12-25T10:27:19Z"
      labels:
        app: web
    spec:
      containers:
      - env:
        - name: REGION
          value: eu
        - name: LEGACY_CHECKOUT
          value: "on"
        - name: TRACE
          value: "1"
        image: registry.example.com/web:1.4
        imagePullPolicy: IfNotPresent
        name: app
        resources:
          requests:
            cpu: 500m
            memory: 1Gi
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-25T10:27:18Z"
    lastUpdateTime: "2026-12-25T10:27:18Z"
    message: Deployment does not have minimum availability.
    reason: MinimumReplicasUnavailable
    status: "False"
    type: Available
  - lastTransitionTime: "2026-12-25T10:27:18Z"
    lastUpdateTime: "2026-12-25T10:27:19Z"
    message: ReplicaSet "web-b87db54fb" is progressing.
    reason: ReplicaSetUpdated
    status: "True"
    type: Progressing
  observedGeneration: 4
  replicas: 3
  unavailableReplicas: 3
  updatedReplicas: 1
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Service","metadata":{"annotations":{},"name":"web","namespace":"shop"},"spec":{"ports":[{"port":80}],"selector":{"app":"web"}}}
  creationTimestamp: "2026-12-25T10:27:18Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          ".": {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        f:internalTrafficPolicy: {}
        f:ports:
          ".": {}
          k:{"port":80,"protocol":"TCP"}:
            ".": {}
            f:port: {}
            f:protocol: {}
            f:targetPort: {}
        f:selector: {}
        f:sessionAffinity: {}
        f:type: {}
    manager: argocd-controller
    operation: Update
    time: "2026-12-25T10:27:18Z"
  name: web
  namespace: shop
  resourceVersion: "254"
  uid: ad1c6903-b314-443b-95a7-458539ebf91d
spec:
  clusterIP: 10.96.205.40
  clusterIPs:
  - 10.96.205.40
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - port: 80
    protocol: TCP
    targetPort: 80
  selector:
    app: web
  sessionAffinity: None
  type: ClusterIP
status:
  loadBalancer: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"annotations":{},"name":"worker","namespace":"shop"},"spec":{"replicas":3,"selector":{"matchLabels":{"app":"worker"}},"template":{"metadata":{"labels":{"app":"worker"}},"spec":{"containers":[{"image":"registry.example.com/worker:2.0","name":"app"}]}}}}
  creationTimestamp: "2026-12-25T10:27:18Z"
  generation: 2
  labels:
    parked: "true"
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          ".": {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        f:progressDeadlineSeconds: {}
        f:revisionHistoryLimit: {}
        f:selector: {}
        f:strategy:
          f:rollingUpdate:
            ".": {}
            f:maxSurge: {}
            f:maxUnavailable: {}
          f:type: {}
        f:template:
          f:metadata:
            f:labels:
              ".": {}
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"app"}:
                ".": {}
                f:image: {}
                f:imagePullPolicy: {}
                f:name: {}
                f:resources: {}
                f:terminationMessagePath: {}
                f:terminationMessagePolicy: {}
            f:dnsPolicy: {}
            f:restartPolicy: {}
            f:schedulerName: {}
            f:securityContext: {}
            f:terminationGracePeriodSeconds: {}
    manager: argocd-controller
    operation: Update
    time: "2026-12-25T10:27:18Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          ".": {}
          f:parked: {}
      f:spec:
        f:replicas: {}
    manager: image-janitor
    operation: Update
    time: "2026-12-25T10:27:19Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:deployment.kubernetes.io/revision: {}
      f:status:
        f:conditions:
          ".": {}
          k:{"type":"Available"}:
            ".": {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Progressing"}:
            ".": {}
            f:lastTransitionTime: {}
            f:lastUpdateTime: {}
            f:message: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:observedGeneration: {}
    manager: kube-controller-manager
    operation: Update
    subresource: status
    time: "2026-12-25T10:27:19Z"
  name: worker
  namespace: shop
  resourceVersion: "299"
  uid: 3a0c6aff-2e18-4f37-ac9e-c551451ff855
spec:
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: worker
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: worker
    spec:
      containers:
      - image: registry.example.com/worker:2.0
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
status:
  conditions:
  - lastTransitionTime: "2026-12-25T10:27:19Z"
    lastUpdateTime: "2026-12-25T10:27:19Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T10:27:18Z"
    lastUpdateTime: "2026-12-25T10:27:19Z"
    message: ReplicaSet "worker-654ff7cd8d" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 2
---
apiVersion: example.org/v1
kind: Gadget
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"example.org/v1alpha1","kind":"Gadget","metadata":{"annotations":{},"name":"search","namespace":"shop"},"spec":{"size":"large"}}
  creationTimestamp: "2026-12-25T10:27:18Z"
  generation: 1
  managedFields:
  - apiVersion: example.org/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          ".": {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        ".": {}
        f:size: {}
        f:tier: {}
    manager: argocd-controller
    operation: Update
    time: "2026-12-25T10:27:18Z"
  name: search
  namespace: shop
  resourceVersion: "250"
  uid: 33de0a5f-6e7e-4c25-8e9a-5becccdf38a9
spec:
  size: large
  tier: standard
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  creationTimestamp: "2026-12-25T10:27:21Z"
  generation: 1
  name: project
  namespace: shop
  resourceVersion: "320"
  uid: b7f63d11-3f5d-4116-bead-d6253d60b33b
status:
  sync:
    status: Synced
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  creationTimestamp: "2026-12-25T10:27:22Z"
  generation: 1
  name: settings
  namespace: shop
  resourceVersion: "321"
  uid: 9e4a77c8-0a12-4e72-bc50-3537e428fbb3
status:
  sync:
    status: OutOfSync
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  creationTimestamp: "2026-12-25T10:27:22Z"
  generation: 1
  name: web
  namespace: shop
  resourceVersion: "322"
  uid: 25042b07-4a68-4f87-938f-6ce5fa1d10d6
status:
  sync:
    status: Synced
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  creationTimestamp: "2026-12-25T10:27:22Z"
  generation: 1
  name: worker
  namespace: shop
  resourceVersion: "323"
  uid: b4139b82-ad05-4d81-b5fb-44e7c21793ab
status:
  sync:
    status: OutOfSync
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  creationTimestamp: "2026-12-25T10:27:16Z"
  generation: 1
  name: gadgets.example.org
  resourceVersion: "223"
  uid: 4aab7005-72f6-48ce-bf2b-683fca6a8f94
spec:
  conversion:
    strategy: None
  group: example.org
  names:
    kind: Gadget
    listKind: GadgetList
    plural: gadgets
    singular: gadget
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            properties:
              free:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              routes:
                items:
                  properties:
                    host:
                      type: string
                    weight:
                      default: 1
                      type: integer
                  required:
                  - host
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - host
                x-kubernetes-list-type: map
              size:
                type: string
              steps:
                items:
                  properties:
                    retries:
                      default: 3
                      type: integer
                    run:
                      type: string
                  type: object
                type: array
              tags:
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              tier:
                default: standard
                type: string
            type: object
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - deprecated: true
    deprecationWarning: example.org/v1alpha1 Gadget is deprecated; use example.org/v1
    name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            properties:
              free:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              routes:
                items:
                  properties:
                    host:
                      type: string
                    weight:
                      default: 1
                      type: integer
                  required:
                  - host
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - host
                x-kubernetes-list-type: map
              size:
                type: string
              steps:
                items:
                  properties:
                    retries:
                      default: 3
                      type: integer
                    run:
                      type: string
                  type: object
                type: array
              tags:
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              tier:
                default: standard
                type: string
            type: object
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
    served: true
    storage: false
    subresources:
      status: {}
status:
  acceptedNames:
    kind: Gadget
    listKind: GadgetList
    plural: gadgets
    singular: gadget
  conditions:
  - lastTransitionTime: "2026-12-25T10:27:16Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-25T10:27:16Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  creationTimestamp: "2026-12-25T10:27:16Z"
  generation: 1
  name: appprojects.argoproj.io
  resourceVersion: "230"
  uid: a1e9c72a-f945-4d80-9538-1dde86c97340
spec:
  conversion:
    strategy: None
  group: argoproj.io
  names:
    kind: AppProject
    listKind: AppProjectList
    plural: appprojects
    singular: appproject
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
status:
  acceptedNames:
    kind: AppProject
    listKind: AppProjectList
    plural: appprojects
    singular: appproject
  conditions:
  - lastTransitionTime: "2026-12-25T10:27:16Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-25T10:27:16Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1alpha1
