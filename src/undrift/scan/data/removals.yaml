# Built-in API versions that Kubernetes has removed or is set to remove, from its "Deprecated API
# Migration Guide" and the APILifecycle methods in k8s.io/api. A server that still serves one says
# so itself; this table speaks for those that no longer do, and for future releases.

- {apiVersion: extensions/v1beta1, kinds: [Deployment, DaemonSet, ReplicaSet], removed: "1.16", replacement: apps/v1}
- {apiVersion: extensions/v1beta1, kinds: [NetworkPolicy], removed: "1.16", replacement: networking.k8s.io/v1}
- {apiVersion: extensions/v1beta1, kinds: [PodSecurityPolicy], removed: "1.16"}
- {apiVersion: apps/v1beta1, removed: "1.16", replacement: apps/v1}
- {apiVersion: apps/v1beta2, removed: "1.16", replacement: apps/v1}
- {apiVersion: extensions/v1beta1, kinds: [Ingress], removed: "1.22", replacement: networking.k8s.io/v1}
- {apiVersion: networking.k8s.io/v1beta1, kinds: [Ingress, IngressClass], removed: "1.22", replacement: networking.k8s.io/v1}
- {apiVersion: admissionregistration.k8s.io/v1beta1, kinds: [MutatingWebhookConfiguration, ValidatingWebhookConfiguration], removed: "1.22", replacement: admissionregistration.k8s.io/v1}
- {apiVersion: apiextensions.k8s.io/v1beta1, removed: "1.22", replacement: apiextensions.k8s.io/v1}
- {apiVersion: apiregistration.k8s.io/v1beta1, removed: "1.22", replacement: apiregistration.k8s.io/v1}
- {apiVersion: certificates.k8s.io/v1beta1, kinds: [CertificateSigningRequest], removed: "1.22", replacement: certificates.k8s.io/v1}
- {apiVersion: coordination.k8s.io/v1beta1, kinds: [Lease], removed: "1.22", replacement: coordination.k8s.io/v1}
- {apiVersion: rbac.authorization.k8s.io/v1beta1, removed: "1.22", replacement: rbac.authorization.k8s.io/v1}
- {apiVersion: scheduling.k8s.io/v1beta1, kinds: [PriorityClass], removed: "1.22", replacement: scheduling.k8s.io/v1}
- {apiVersion: storage.k8s.io/v1beta1, kinds: [CSIDriver, CSINode, StorageClass, VolumeAttachment], removed: "1.22", replacement: storage.k8s.io/v1}
- {apiVersion: batch/v1beta1, removed: "1.25", replacement: batch/v1}
- {apiVersion: discovery.k8s.io/v1beta1, removed: "1.25", replacement: discovery.k8s.io/v1}
- {apiVersion: events.k8s.io/v1beta1, removed: "1.25", replacement: events.k8s.io/v1}
- {apiVersion: autoscaling/v2beta1, removed: "1.25", replacement: autoscaling/v2}
- {apiVersion: policy/v1beta1, kinds: [PodDisruptionBudget], removed: "1.25", replacement: policy/v1}
- {apiVersion: policy/v1beta1, kinds: [PodSecurityPolicy], removed: "1.25"}
- {apiVersion: node.k8s.io/v1beta1, removed: "1.25", replacement: node.k8s.io/v1}
- {apiVersion: autoscaling/v2beta2, removed: "1.26", replacement: autoscaling/v2}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta1, removed: "1.26", replacement: flowcontrol.apiserver.k8s.io/v1}
- {apiVersion: storage.k8s.io/v1beta1, kinds: [CSIStorageCapacity], removed: "1.27", replacement: storage.k8s.io/v1}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta2, removed: "1.29", replacement: flowcontrol.apiserver.k8s.io/v1}
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, removed: "1.32", replacement: flowcontrol.apiserver.k8s.io/v1}
