# Built-in API versions that Kubernetes has removed or is set to remove, from its "Deprecated API
# Migration Guide" and the APILifecycle methods in k8s.io/api. A server that still serves one says
# so itself; this table speaks for those that no longer do, and for future releases. A later
# release may put a planned removal off. `deprecated` matters only for versions still in use.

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
- {apiVersion: authentication.k8s.io/v1beta1, kinds: [TokenReview], removed: "1.22", replacement: authentication.k8s.io/v1}
- {apiVersion: authorization.k8s.io/v1beta1, removed: "1.22", replacement: authorization.k8s.io/v1}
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
- {apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, deprecated: "1.29", removed: "1.32", replacement: flowcontrol.apiserver.k8s.io/v1}
- {apiVersion: admissionregistration.k8s.io/v1alpha1, kinds: [ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding], deprecated: "1.29", removed: "1.32", replacement: admissionregistration.k8s.io/v1}
- {apiVersion: admissionregistration.k8s.io/v1beta1, kinds: [ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding], deprecated: "1.31", removed: "1.34", replacement: admissionregistration.k8s.io/v1}
- {apiVersion: storage.k8s.io/v1alpha1, kinds: [VolumeAttributesClass], deprecated: "1.32", removed: "1.35", replacement: storage.k8s.io/v1}
- {apiVersion: storagemigration.k8s.io/v1alpha1, deprecated: "1.33", removed: "1.36"}
- {apiVersion: certificates.k8s.io/v1alpha1, kinds: [ClusterTrustBundle], deprecated: "1.34", removed: "1.37", replacement: certificates.k8s.io/v1beta1}
- {apiVersion: networking.k8s.io/v1beta1, kinds: [IPAddress, ServiceCIDR], deprecated: "1.34", removed: "1.37", replacement: networking.k8s.io/v1}
- {apiVersion: storage.k8s.io/v1beta1, kinds: [VolumeAttributesClass], deprecated: "1.34", removed: "1.37", replacement: storage.k8s.io/v1}
- {apiVersion: admissionregistration.k8s.io/v1alpha1, kinds: [MutatingAdmissionPolicy, MutatingAdmissionPolicyBinding], deprecated: "1.35", removed: "1.38", replacement: admissionregistration.k8s.io/v1beta1}
- {apiVersion: resource.k8s.io/v1beta1, deprecated: "1.35", removed: "1.38", replacement: resource.k8s.io/v1}
- {apiVersion: resource.k8s.io/v1beta2, kinds: [DeviceClass, ResourceClaim, ResourceClaimTemplate, ResourceSlice], deprecated: "1.36", removed: "1.39", replacement: resource.k8s.io/v1}
- {apiVersion: coordination.k8s.io/v1beta1, kinds: [LeaseCandidate], deprecated: "1.36", removed: "1.39"}
- {apiVersion: admissionregistration.k8s.io/v1beta1, kinds: [MutatingAdmissionPolicy, MutatingAdmissionPolicyBinding], deprecated: "1.37", removed: "1.40", replacement: admissionregistration.k8s.io/v1}
- {apiVersion: certificates.k8s.io/v1beta1, kinds: [ClusterTrustBundle, PodCertificateRequest], deprecated: "1.37", removed: "1.40", replacement: certificates.k8s.io/v1}
- {apiVersion: storagemigration.k8s.io/v1beta1, deprecated: "1.37", removed: "1.40"}
- {apiVersion: resource.k8s.io/v1beta2, kinds: [DeviceTaintRule], deprecated: "1.39", removed: "1.42"}

- {apiVersion: v1, kinds: [ComponentStatus], deprecated: "1.19"}
- {apiVersion: v1, kinds: [Endpoints], deprecated: "1.33", replacement: discovery.k8s.io/v1}
