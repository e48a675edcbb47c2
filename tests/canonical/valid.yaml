# A valid object of each common kind, for random edits to start from. The key is apiVersion/kind.
parts:
  - &pod
    volumes: [{name: a}, {name: b, configMap: {name: a}}]
    containers:
      - name: a
        image: web:1
        ports: [{containerPort: 80}]
        env: [{name: a, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]
        resources: {limits: {cpu: 1}}
        livenessProbe: {httpGet: {port: 80}}
  - &template {metadata: {labels: {app: a}}, spec: *pod}
  - &workload {selector: {matchLabels: {app: a}}, template: *template}
  - &job {template: {metadata: {labels: {app: a}}, spec: {<<: *pod, restartPolicy: Never}}}
  - &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - &scaler {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
  - &rule {apiGroups: [example.com], apiVersions: [v1], resources: [nothings], operations: [CREATE]}
  - &webhook
    name: a.example.com
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: {service: {namespace: a, name: a}}
    rules: [*rule]
  - &binding {roleRef: {kind: ClusterRole, name: a}, subjects: [{kind: User, name: a}]}
objects:
  v1/ConfigMap: {data: {a: ""}}
  v1/Secret: {data: {cpu: aGk=}}
  v1/Endpoints: {subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80}]}]}
  v1/LimitRange: {spec: {limits: [{type: Container, max: {cpu: 2}}]}}
  v1/Namespace: {spec: {}}
  v1/Node: {spec: {}}
  v1/PersistentVolume:
    spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}
  v1/PersistentVolumeClaim: {spec: *claim}
  v1/Pod: {spec: {<<: *pod, automountServiceAccountToken: false}}
  v1/PodTemplate: {template: *template}
  v1/ReplicationController: {spec: {template: *template}}
  v1/ResourceQuota: {spec: {hard: {cpu: 1}}}
  v1/Service: {spec: {ports: [{port: 80}]}}
  v1/ServiceAccount: {secrets: [{name: a}]}
  apps/v1/DaemonSet: {spec: *workload}
  apps/v1/Deployment: {spec: *workload}
  apps/v1/ReplicaSet: {spec: *workload}
  apps/v1/StatefulSet:
    spec: {<<: *workload, volumeClaimTemplates: [{metadata: {name: c}, spec: *claim}]}
  autoscaling/v1/HorizontalPodAutoscaler: {spec: *scaler}
  autoscaling/v2/HorizontalPodAutoscaler: {spec: {<<: *scaler, behavior: {}}}
  batch/v1/CronJob: {spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
  batch/v1/Job: {spec: *job}
  coordination.k8s.io/v1/Lease: {spec: {}}
  discovery.k8s.io/v1/EndpointSlice:
    {addressType: IPv4, endpoints: [{addresses: [192.0.2.1]}], ports: [{port: 80}]}
  networking.k8s.io/v1/Ingress:
    spec:
      rules:
        - http:
            paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]
  networking.k8s.io/v1/IngressClass: {spec: {controller: example.com/a}}
  networking.k8s.io/v1/NetworkPolicy: {spec: {podSelector: {}, ingress: [{}]}}
  node.k8s.io/v1/RuntimeClass: {handler: a}
  policy/v1/PodDisruptionBudget: {spec: {selector: {}}}
  rbac.authorization.k8s.io/v1/ClusterRole: {rules: [{apiGroups: [""], resources: [a], verbs: [get]}]}
  rbac.authorization.k8s.io/v1/ClusterRoleBinding: *binding
  rbac.authorization.k8s.io/v1/RoleBinding: *binding
  scheduling.k8s.io/v1/PriorityClass: {}
  storage.k8s.io/v1/CSIDriver: {spec: {}}
  storage.k8s.io/v1/StorageClass: {provisioner: example.com/a}
  admissionregistration.k8s.io/v1/MutatingWebhookConfiguration: {webhooks: [*webhook]}
  admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration: {webhooks: [*webhook]}
  admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy:
    spec: {matchConstraints: {resourceRules: [*rule]}, validations: [{expression: "true"}]}
  admissionregistration.k8s.io/v1/ValidatingAdmissionPolicyBinding:
    spec: {policyName: a, validationActions: [Warn]}
  apiregistration.k8s.io/v1/APIService:
    metadata: {name: v1.a.example.com}
    spec: {group: a.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1}
  apiextensions.k8s.io/v1/CustomResourceDefinition:
    metadata: {name: things.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: Thing, plural: things}
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  flowcontrol.apiserver.k8s.io/v1/FlowSchema: {spec: {priorityLevelConfiguration: {name: a}}}
  flowcontrol.apiserver.k8s.io/v1/PriorityLevelConfiguration:
    spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {}}}}
