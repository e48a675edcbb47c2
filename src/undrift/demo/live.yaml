# Recorded from a real API server by scripts/record_demo.py.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"argoproj.io/v1alpha1","kind":"AppProject","metadata":{"annotations":{},"name":"shop","namespace":"shop"},"spec":{"destinations":[{"name":"in-cluster","namespace":"shop"}],"sourceRepos":["https://git.example.com/shop.git"]}}
  creationTimestamp: "2026-12-25T10:06:35Z"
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
    time: "2026-12-25T10:06:35Z"
  - apiVersion: argoproj.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:roles: {}
    manager: argocd-server
    operation: Update
    time: "2026-12-25T10:06:35Z"
  name: shop
  namespace: shop
  resourceVersion: "271"
  uid: 9c1a024e-d133-46e8-ace0-c5dc952268cb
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
  creationTimestamp: "2026-12-25T10:06:35Z"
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
    time: "2026-12-25T10:06:35Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:app.ini: {}
        f:debug: {}
    manager: kubectl-edit
    operation: Update
    time: "2026-12-25T10:06:36Z"
  name: settings
  namespace: shop
  resourceVersion: "272"
  uid: 0b70814f-6167-48c0-be1b-379f49e7f064
---
apiVersion: example.org/v1alpha1
kind: Gadget
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"example.org/v1alpha1","kind":"Gadget","metadata":{"annotations":{},"name":"search","namespace":"shop"},"spec":{"size":"large"}}
  creationTimestamp: "2026-12-25T10:06:35Z"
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
    time: "2026-12-25T10:06:35Z"
  name: search
  namespace: shop
  resourceVersion: "250"
  uid: 06f02393-74d2-4146-93d3-8af3bfd5f4c4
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
  creationTimestamp: "2026-12-25T10:06:35Z"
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
    time: "2026-12-25T10:06:35Z"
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
    time: "2026-12-25T10:06:36Z"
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
    time: "2026-12-25T10:06:36Z"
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
    time: "2026-12-25T10:06:36Z"
  name: web
  namespace: shop
  resourceVersion: "319"
  uid: 883015f2-c02b-4fc2-a579-f5961e6c22ae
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
        kubectl.kubernetes.io/restartedAt: "2026-12-25T10:06:36Z"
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
  - lastTransitionTime: "2026-12-25T10:06:35Z"
    lastUpdateTime: "2026-12-25T10:06:35Z"
    message: Deployment does not have minimum availability.
    reason: MinimumReplicasUnavailable
    status: "False"
    type: Available
  - lastTransitionTime: "2026-12-25T10:06:35Z"
    lastUpdateTime: "2026-12-25T10:06:36Z"
    message: ReplicaSet "web-6fd6f9c456" is progressing.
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
  creationTimestamp: "2026-12-25T10:06:35Z"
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
    time: "2026-12-25T10:06:35Z"
  name: web
  namespace: shop
  resourceVersion: "254"
  uid: 92815ae8-ec04-4a81-9ed0-3950bd688023
spec:
  clusterIP: 10.96.187.229
  clusterIPs:
  - 10.96.187.229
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
  creationTimestamp: "2026-12-25T10:06:35Z"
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
    time: "2026-12-25T10:06:35Z"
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
    time: "2026-12-25T10:06:36Z"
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
    time: "2026-12-25T10:06:36Z"
  name: worker
  namespace: shop
  resourceVersion: "299"
  uid: 2ab11cd9-7d4a-4a62-afbe-cbb6e1faacbe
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
  - lastTransitionTime: "2026-12-25T10:06:36Z"
    lastUpdateTime: "2026-12-25T10:06:36Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T10:06:35Z"
    lastUpdateTime: "2026-12-25T10:06:36Z"
    message: ReplicaSet "worker-654ff7cd8d" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 2
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  creationTimestamp: "2026-12-25T10:06:33Z"
  generation: 1
  name: gadgets.example.org
  resourceVersion: "225"
  uid: 421e9a9d-73ff-4a46-9004-0332fdeac38f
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
  - lastTransitionTime: "2026-12-25T10:06:33Z"
    message: no conflicts found
    reason: NoConflicts
    status: "True"
    type: NamesAccepted
  - lastTransitionTime: "2026-12-25T10:06:33Z"
    message: the initial names have been accepted
    reason: InitialNamesAccepted
    status: "True"
    type: Established
  storedVersions:
  - v1
