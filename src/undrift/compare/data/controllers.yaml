# What known controllers write on objects that Git manages. docs/policy.md describes the fields.
# Prefer a row in handovers.yaml wherever a mark or another object asks for the write.
#
# evidence   seen: the controller was run, and wrote this.
#            read: its source writes this. Where it sets no manager, the name is its binary's.
#            reported: a public bug report or a published dump of a cluster shows this.
#            recalled: none of these. `--explain` calls such an entry unverified.

- name: Kubernetes
  evidence: seen
  managers: [kube-controller-manager, k3s]
  kinds: [/PersistentVolumeClaim, /PersistentVolume]
  paths:
    - spec.volumeName
    - spec.claimRef
    - spec.storageClassName
    - metadata.annotations["pv.kubernetes.io/*"]
    - metadata.annotations["volume.kubernetes.io/*"]
    - metadata.annotations["volume.beta.kubernetes.io/storage-provisioner"]

- name: Kubernetes
  evidence: recalled
  managers: [kube-scheduler, k3s]
  kinds: [/PersistentVolumeClaim, /Pod]
  paths: ['metadata.annotations["volume.kubernetes.io/selected-node"]', spec.nodeName]

- name: Kubernetes
  evidence: seen
  managers: [kube-controller-manager, kube-apiserver, k3s]
  kinds: [/Secret]
  ifAnnotated: [kubernetes.io/service-account.name]
  paths:
    - data.token
    - data.namespace
    - data["ca.crt"]
    - metadata.annotations["kubernetes.io/service-account.uid"]
    - metadata.labels["kubernetes.io/legacy-token-*"]

- name: Kubernetes
  evidence: seen
  managers: [kube-controller-manager, k3s]
  kinds: [/Endpoints]
  paths: ['metadata.annotations["endpoints.kubernetes.io/*"]']

- name: Kubernetes
  evidence: seen
  managers: [kube-controller-manager, kubelet, k3s]
  kinds: [/Node]
  paths:
    - metadata.annotations["node.alpha.kubernetes.io/ttl"]
    - metadata.annotations["volumes.kubernetes.io/*"]
    - metadata.labels["kubernetes.io/*"]
    - metadata.labels["beta.kubernetes.io/*"]
    - spec.podCIDR
    - spec.podCIDRs
    - spec.taints[key=node.kubernetes.io/*]

- name: Argo CD
  evidence: read
  managers: [argocd-application-controller, argocd-applicationset-controller, argocd-server, argocd]
  kinds: [argoproj.io/Application]
  paths: [metadata.finalizers]
  values: ["*-finalizer.argocd.argoproj.io*"]

# API tokens are left out, since a person asks for each.
- name: Argo CD
  evidence: seen
  managers: [argocd-server]
  kinds: [/Secret]
  names: [argocd-secret]
  paths:
    - data["server.secretkey"]
    - data["tls.*"]
    - data["admin.password*"]
    - data["accounts.*.password"]
    - data["accounts.*.passwordMtime"]

- name: Argo CD
  evidence: read
  managers: [argocd-server, argocd-application-controller, argocd]
  kinds: [/Secret]
  paths: ['metadata.annotations["argocd.argoproj.io/refresh"]', metadata.annotations.managed-by]

- name: Flux
  evidence: recalled
  managers: [kustomize-controller, helm-controller]
  kinds: ["*.fluxcd.io/*"]
  paths: [metadata.finalizers]
  values: [finalizers.fluxcd.io]

- name: Argo CD notifications
  evidence: reported
  managers: [argocd-notifications-controller, argocd-notifications, rollouts-controller]
  kinds: [argoproj.io/*]
  paths: ['metadata.annotations["notified.notifications.argoproj.io"]']

# From version 1.0 its binary is called `manager`.
- name: Argo CD Image Updater
  evidence: read
  managers: [argocd-image-updater, manager]
  kinds: [argoproj.io/Application]
  writes: any
  whenWiped: false
  paths:
    - spec.source.helm.parameters
    - spec.source.kustomize.images
    - spec.sources[*].helm.parameters
    - spec.sources[*].kustomize.images

- name: cert-manager
  evidence: seen
  managers: [cert-manager-cainjector]
  kinds: [admissionregistration.k8s.io/*WebhookConfiguration]
  ifAnnotated: [cert-manager.io/inject-*]
  writes: any
  paths: ["webhooks[*].clientConfig.caBundle"]

- name: cert-manager
  evidence: seen
  managers: [cert-manager-cainjector]
  kinds: [apiregistration.k8s.io/APIService, apiextensions.k8s.io/CustomResourceDefinition]
  ifAnnotated: [cert-manager.io/inject-*]
  writes: any
  paths: [spec.caBundle, spec.conversion.webhook.clientConfig.caBundle]

# The labels and annotations include those of the Certificate's `secretTemplate`.
- name: cert-manager
  evidence: seen
  managers: [cert-manager-certificates-issuing]
  kinds: [/Secret]
  whenWiped: false
  paths: ['data["tls.*"]', 'data["ca.crt"]', metadata.labels, metadata.annotations]

- name: trust-manager
  evidence: read
  managers: [trust-manager]
  kinds: [/ConfigMap, /Secret]
  whenWiped: false
  paths: [data, binaryData, 'metadata.*["trust*manager.io/*"]']

- name: External Secrets
  evidence: read
  managers: [externalsecrets.external-secrets.io/*]
  kinds: [/Secret]
  writes: any
  whenWiped: false
  paths: [data]

- name: External Secrets
  evidence: read
  managers: [externalsecrets.external-secrets.io/*]
  kinds: [/Secret]
  whenWiped: false
  paths: [metadata.labels, metadata.annotations]

# A workload's replicas are judged by the ScaledObject's range, not here.
- name: KEDA
  evidence: read
  managers: [keda, keda-operator]
  kinds: [keda.sh/ScaledObject]
  paths: ['metadata.labels["scaledobject.keda.sh/name"]']

- name: Argo Rollouts
  evidence: seen
  managers: [rollouts-controller]
  kinds: [networking.istio.io/VirtualService]
  writes: any
  paths: ["spec.http[*].route[*].weight", "spec.tcp[*].route[*].weight", "spec.tls[*].route[*].weight"]

- name: Argo Rollouts
  evidence: seen
  managers: [rollouts-controller]
  kinds: [traefik.*/TraefikService, apisix.apache.org/ApisixRoute]
  writes: any
  paths: ["spec.weighted.services[*].weight", "spec.http[*].backends[*].weight"]

- name: Argo Rollouts
  evidence: read
  managers: [rollouts-controller]
  kinds: [appmesh.k8s.aws/VirtualRouter]
  writes: any
  paths: ["spec.routes[*].*.action.weightedTargets[*].weight"]

- name: Argo Rollouts
  evidence: seen
  managers: [rollouts-controller]
  kinds: [/Service]
  paths:
    - spec.selector.rollouts-pod-template-hash
    - metadata.annotations["argo-rollouts.argoproj.io/managed-by-rollouts"]

- name: Argo Rollouts
  evidence: seen
  managers: [rollouts-controller]
  kinds: [networking.istio.io/DestinationRule]
  paths:
    - spec.subsets[*].labels.rollouts-pod-template-hash
    - metadata.annotations["argo-rollouts.argoproj.io/managed-by-rollouts"]

- name: Argo Rollouts
  evidence: seen
  managers: [rollouts-controller]
  kinds: [networking.k8s.io/Ingress]
  writes: any
  whenWiped: false
  paths:
    - metadata.annotations["alb.ingress.kubernetes.io/actions.*"]
    - metadata.annotations["alb.ingress.kubernetes.io/conditions.*"]
    - metadata.annotations["rollouts.argoproj.io/managed-alb-*"]

# A Rollout with `workloadRef` scales the Deployment down.
- name: Argo Rollouts
  evidence: seen
  managers: [rollouts-controller]
  kinds: [apps/Deployment]
  writes: any
  whenWiped: false
  paths: [spec.replicas]

- name: Reloader
  evidence: seen
  managers: [Reloader]
  kinds: [apps/*, batch/*, argoproj.io/Rollout]
  paths:
    - "**.*ontainers[*].env[name=STAKATER_*]"
    - '**.template.metadata.annotations["reloader.stakater.com/last-reloaded-from"]'

- name: Istio
  evidence: reported
  managers: [pilot-discovery]
  kinds: [admissionregistration.k8s.io/ValidatingWebhookConfiguration]
  writes: any
  paths: ["webhooks[*].failurePolicy"]
  values: [Fail]

# What a policy mutates is the user's to add.
- name: Kyverno
  evidence: recalled
  managers: [kyverno, background-controller]
  kinds: ["*"]
  paths: ['metadata.annotations["policies.kyverno.io/last-applied-patches"]']

- name: Gatekeeper
  evidence: recalled
  managers: [gatekeeper]
  kinds: [/Secret]
  names: [gatekeeper-webhook-server-cert]
  writes: any
  paths: [data]

- name: Rancher
  evidence: recalled
  managers: [rancher, agent]
  kinds: [apps/*, batch/*, /Service, networking.k8s.io/Ingress]
  paths:
    - metadata.annotations["field.cattle.io/publicEndpoints"]
    - metadata.annotations["field.cattle.io/creatorId"]

- name: Rancher
  evidence: recalled
  managers: [rancher, agent]
  kinds: [/Namespace]
  paths: ['metadata.annotations["*cattle.io/*"]', 'metadata.labels["*cattle.io/*"]']

- name: AWS Load Balancer Controller
  evidence: recalled
  managers: [controller]
  kinds: [/Service]
  paths: [spec.loadBalancerClass]
  values: [service.k8s.aws/*]

- name: GKE
  evidence: recalled
  managers: [glbc]
  kinds: [/Service]
  paths:
    - metadata.annotations["cloud.google.com/neg"]
    - metadata.annotations["cloud.google.com/neg-status"]

- name: GKE
  evidence: recalled
  managers: [glbc]
  kinds: [networking.k8s.io/Ingress]
  paths: ['metadata.annotations["ingress.kubernetes.io/*"]']

- name: AKS
  evidence: reported
  managers: [admissionsenforcer]
  kinds: [admissionregistration.k8s.io/*WebhookConfiguration]
  paths:
    - webhooks[*].namespaceSelector.matchExpressions[key=control-plane]
    - webhooks[*].namespaceSelector.matchExpressions[key=kubernetes.azure.com/managedby]

- name: OpenShift
  evidence: reported
  managers: [openshift.io/image-registry-pull-secrets_service-account-controller, openshift-controller-manager]
  kinds: [/ServiceAccount]
  paths:
    - imagePullSecrets[name=*-dockercfg-*]
    - secrets[name=*-dockercfg-*]
    - metadata.annotations["openshift.io/internal-registry-pull-secret-ref"]

- name: OpenShift
  evidence: read
  managers: [service-ca-operator]
  kinds: [/ConfigMap, /Service]
  paths:
    - data["service-ca.crt"]
    - metadata.annotations["service.*.openshift.io/serving-cert-signed-by"]
    - metadata.annotations["service.*.openshift.io/serving-cert-generation-error*"]

- name: OpenShift
  evidence: reported
  managers: [cluster-policy-controller]
  kinds: [/Namespace]
  paths: ['metadata.annotations["openshift.io/sa.scc.*"]']

- name: Velero
  evidence: recalled
  managers: [velero-server, velero]
  kinds: ["*"]
  paths: ['metadata.labels["velero.io/backup-name"]', 'metadata.labels["velero.io/restore-name"]']

- name: Crossplane
  evidence: reported
  managers: [managed.crossplane.io/api-simple-reference-resolver]
  kinds: ["*.*/*"]
  whenWiped: false
  paths: [spec.forProvider, spec.initProvider]

- name: Crossplane
  evidence: reported
  managers: [provider, provider-*, crossplane, crossplane-*, "*.crossplane.io/*"]
  kinds: ["*.*/*"]
  whenWiped: false
  paths:
    - spec.forProvider
    - metadata.annotations["crossplane.io/external-*"]

- name: Crossplane
  evidence: read
  managers: [crossplane, apiextensions.crossplane.io/*]
  kinds: ["*.*/*"]
  whenWiped: false
  paths:
    - spec.resourceRef*
    - spec.composition*Ref
    - spec.compositionRevisionSelector
    - spec.compositionUpdatePolicy
    - spec.crossplane.resourceRefs
    - spec.crossplane.composition*Ref
    - spec.crossplane.compositionUpdatePolicy
    - metadata.labels["crossplane.io/composite"]

- name: Kubernetes
  evidence: reported
  managers: [kube-controller-manager, k3s]
  kinds: [/ServiceAccount]
  paths: ["secrets[name=*-token-*]"]

- name: Kubernetes
  evidence: read
  managers: [csi-resizer]
  kinds: [/PersistentVolumeClaim, /PersistentVolume]
  paths: ['metadata.annotations["volume*.kubernetes.io/*"]']

- name: cluster-autoscaler
  evidence: reported
  managers: [cluster-autoscaler]
  kinds: [/ConfigMap]
  names: [cluster-autoscaler-status]
  writes: any
  paths: [data.status, 'metadata.annotations["cluster-autoscaler.kubernetes.io/last-updated"]']

- name: cluster-proportional-autoscaler
  evidence: recalled
  managers: [cluster-proportional-autoscaler*]
  kinds: [apps/*]
  writes: any
  whenWiped: false
  paths: [spec.replicas]

- name: kube-green
  evidence: read
  managers: [kube-green]
  kinds: [apps/*, batch/CronJob]
  writes: any
  whenWiped: false
  paths: [spec.replicas, spec.suspend]

# The labels that a Namespace is audited and warned by, and never the one that is enforced.
- name: OpenShift
  evidence: reported
  managers: [pod-security-admission-label-synchronization-controller, cluster-policy-controller]
  kinds: [/Namespace]
  whenWiped: false
  paths:
    - metadata.labels["pod-security.kubernetes.io/audit*"]
    - metadata.labels["pod-security.kubernetes.io/warn*"]
    - metadata.annotations["security.openshift.io/MinimallySufficientPodSecurityStandard"]

- name: Operator Lifecycle Manager
  evidence: reported
  managers: [olm, catalog, Go-http-client]
  kinds: ["*"]
  paths:
    - metadata.labels["olm.operatorgroup.uid/*"]
    - metadata.labels["operators.coreos.com/*"]
    - metadata.labels["olm.managed"]
    - metadata.annotations["olm.providedAPIs"]

# Every project that is built on Knative's webhook library: Tekton and Sigstore too.
- name: Knative's webhook library
  evidence: read
  managers: [webhook, "*-webhook", policy-controller]
  kinds: [admissionregistration.k8s.io/*WebhookConfiguration, apiextensions.k8s.io/CustomResourceDefinition]
  whenWiped: false
  paths:
    - webhooks[*].rules
    - webhooks[*].reinvocationPolicy
    - webhooks[*].*Selector.matchExpressions[key=*knative.dev/exclude]
    - "**.clientConfig.service.path"

- name: Cluster API
  evidence: read
  managers: [manager]
  kinds: ["*cluster.x-k8s.io/*"]
  paths:
    - spec.controlPlaneEndpoint
    - metadata.labels["cluster.x-k8s.io/*"]
    - metadata.annotations["machinedeployment.clusters.x-k8s.io/revision"]

- name: MetalLB
  evidence: read
  managers: [controller]
  kinds: [/Service]
  paths: ['metadata.annotations["metallb.*/ip-allocated-from-pool"]']

- name: kube-vip
  evidence: read
  managers: [kube-vip-cloud-provider]
  kinds: [/Service]
  whenWiped: false
  paths:
    - spec.loadBalancerIP
    - metadata.labels.implementation
    - metadata.annotations["kube-vip.io/loadbalancerIPs"]
    - metadata.annotations["kube-vip.io/serviceInterface"]

- name: Vault Secrets Operator
  evidence: read
  managers: [vault-secrets-operator]
  kinds: [apps/*]
  paths: ['spec.template.metadata.annotations["vso.secrets.hashicorp.com/restartedAt"]']

- name: 1Password Operator
  evidence: read
  managers: [manager]
  kinds: [apps/*]
  paths: ['spec.template.metadata.annotations["operator.1password.io/last-restarted"]']

- name: Doppler Operator
  evidence: read
  managers: [manager]
  kinds: [apps/Deployment]
  ifAnnotated: [secrets.doppler.com/reload]
  paths: ['**.metadata.annotations["secrets.doppler.com/secretsupdate*"]']

- name: kured
  evidence: read
  managers: [kured]
  kinds: [apps/DaemonSet, /Node]
  paths: ['metadata.annotations["weave.works/kured-*"]']

- name: Node Feature Discovery
  evidence: read
  managers: [nfd-master]
  kinds: [/Node]
  paths: ['metadata.*["*feature.node.kubernetes.io/*"]', 'metadata.annotations["nfd.node.kubernetes.io/*"]']

- name: flannel
  evidence: read
  managers: [flanneld, k3s]
  kinds: [/Node]
  paths: ['metadata.annotations["flannel.alpha.coreos.com/*"]']

- name: Kubernetes Dashboard
  evidence: reported
  managers: [dashboard]
  kinds: [/Secret]
  names: [kubernetes-dashboard-csrf, kubernetes-dashboard-key-holder]
  writes: any
  paths: [data.csrf, data.priv, data.pub]

- name: Kubernetes
  evidence: reported
  managers: [kube-controller-manager]
  kinds: [/ConfigMap]
  names: [cluster-info]
  paths: [data.jws-kubeconfig-*]

- name: k3s
  evidence: reported
  managers: [k3s, k3s-supervisor@*]
  kinds: [/ConfigMap]
  names: [coredns]
  paths: [data.NodeHosts]

- name: The cluster's installer
  evidence: reported
  managers: [kubeadm, k3s, k3s-supervisor@*]
  kinds: [/Node]
  paths: ['metadata.labels["node*.kubernetes.io/*"]']

- name: GKE
  evidence: reported
  managers: [gcp-controller-manager]
  kinds: [/Node]
  whenWiped: false
  paths: [metadata.labels, metadata.annotations]

- name: A node agent
  evidence: recalled
  managers: [kubelet, kubeadm, k3s*, rke2*, calico-node, Go-http-client, cilium-*, "*cloud-controller-manager", cluster-autoscaler]
  kinds: [/Node]
  paths:
    - spec.providerID
    - spec.taints[key=*ClusterAutoscaler]
    - metadata.labels["topology.*/*"]
    - metadata.labels["failure-domain.beta.kubernetes.io/*"]
    - metadata.labels["*node.kubernetes.io/instance-type"]
    - metadata.annotations["csi.volume.kubernetes.io/nodeid"]
    - metadata.annotations["alpha.kubernetes.io/provided-node-ip"]
    - metadata.annotations["kubeadm.alpha.kubernetes.io/cri-socket"]
    - metadata.annotations["k3s.io/*"]
    - metadata.annotations["rke2.io/*"]
    - metadata.annotations["projectcalico.org/*"]
    - metadata.annotations["*cilium*"]
