# What known controllers write on objects that Git manages. docs/policy.md describes the fields.
# Only Kubernetes' own controllers were run; the rest comes from public sources and bug reports.
# `verified: false` marks an entry whose manager name or paths were never seen in such a source.

- name: Kubernetes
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
  managers: [kube-scheduler, k3s]
  kinds: [/PersistentVolumeClaim, /Pod]
  paths: ['metadata.annotations["volume.kubernetes.io/selected-node"]', spec.nodeName]

- name: Kubernetes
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
  managers: [kube-controller-manager, k3s]
  kinds: [/Endpoints, autoscaling/HorizontalPodAutoscaler]
  paths:
    - metadata.annotations["endpoints.kubernetes.io/*"]
    - metadata.annotations["autoscaling.alpha.kubernetes.io/conditions"]
    - metadata.annotations["autoscaling.alpha.kubernetes.io/current-metrics"]

- name: Kubernetes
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
  managers: [argocd-application-controller, argocd-applicationset-controller]
  kinds: [argoproj.io/Application]
  paths: [metadata.finalizers]
  values: ["*-finalizer.argocd.argoproj.io*"]

- name: Flux
  verified: false
  managers: [kustomize-controller, helm-controller]
  kinds: ["*.fluxcd.io/*"]
  paths: [metadata.finalizers]
  values: [finalizers.fluxcd.io]

- name: Argo CD notifications
  managers: [argocd-notifications-controller, argocd-notifications, rollouts-controller]
  kinds: [argoproj.io/*]
  paths: ['metadata.annotations["notified.notifications.argoproj.io"]']

- name: Argo CD Image Updater
  verified: false
  managers: [argocd-image-updater]
  kinds: [argoproj.io/Application]
  writes: any
  whenWiped: false
  paths:
    - spec.source.helm.parameters
    - spec.source.kustomize.images
    - spec.sources[*].helm.parameters
    - spec.sources[*].kustomize.images

- name: cert-manager
  managers: [cert-manager-cainjector]
  kinds: [admissionregistration.k8s.io/*WebhookConfiguration]
  ifAnnotated: [cert-manager.io/inject-*]
  writes: any
  paths: ["webhooks[*].clientConfig.caBundle"]

- name: cert-manager
  verified: false
  managers: [cert-manager-cainjector]
  kinds: [apiregistration.k8s.io/APIService, apiextensions.k8s.io/CustomResourceDefinition]
  ifAnnotated: [cert-manager.io/inject-*]
  writes: any
  paths: [spec.caBundle, spec.conversion.webhook.clientConfig.caBundle]

- name: External Secrets
  managers: [externalsecrets.external-secrets.io/*]
  kinds: [/Secret]
  writes: any
  whenWiped: false
  paths: [data]

- name: External Secrets
  verified: false
  managers: [externalsecrets.external-secrets.io/*]
  kinds: [/Secret]
  whenWiped: false
  paths: [metadata.labels, metadata.annotations]

# A workload's replicas are judged by the ScaledObject's range, not here.
- name: KEDA
  verified: false
  managers: [keda, keda-operator]
  kinds: [keda.sh/ScaledObject]
  paths: ['metadata.labels["scaledobject.keda.sh/name"]']

- name: Argo Rollouts
  managers: [rollouts-controller]
  kinds: [networking.istio.io/VirtualService]
  writes: any
  paths: ["spec.http[*].route[*].weight"]

- name: Argo Rollouts
  managers: [rollouts-controller]
  kinds: [/Service]
  paths:
    - spec.selector.rollouts-pod-template-hash
    - metadata.annotations["argo-rollouts.argoproj.io/managed-by-rollouts"]

- name: Argo Rollouts
  verified: false
  managers: [rollouts-controller]
  kinds: [networking.istio.io/DestinationRule]
  paths:
    - spec.subsets[*].labels.rollouts-pod-template-hash
    - metadata.annotations["argo-rollouts.argoproj.io/managed-by-rollouts"]

- name: Argo Rollouts
  verified: false
  managers: [rollouts-controller]
  kinds: [networking.k8s.io/Ingress]
  writes: any
  whenWiped: false
  paths:
    - metadata.annotations["alb.ingress.kubernetes.io/actions.*"]
    - metadata.annotations["rollouts.argoproj.io/managed-alb-actions"]

# A Rollout with `workloadRef` scales the Deployment down.
- name: Argo Rollouts
  verified: false
  managers: [rollouts-controller]
  kinds: [apps/Deployment]
  writes: any
  whenWiped: false
  paths: [spec.replicas]

- name: Reloader
  verified: false
  managers: [Reloader]
  kinds: [apps/*, batch/CronJob, argoproj.io/Rollout]
  paths:
    - "**.containers[*].env[name=STAKATER_*]"
    - '**.template.metadata.annotations["reloader.stakater.com/last-reloaded-from"]'

- name: Istio
  managers: [pilot-discovery]
  kinds: [admissionregistration.k8s.io/ValidatingWebhookConfiguration]
  writes: any
  paths: ["webhooks[*].failurePolicy"]
  values: [Fail]

# What a policy mutates is the user's to add.
- name: Kyverno
  verified: false
  managers: [kyverno, background-controller]
  kinds: ["*"]
  paths: ['metadata.annotations["policies.kyverno.io/last-applied-patches"]']

- name: Gatekeeper
  verified: false
  managers: [gatekeeper]
  kinds: [/Secret]
  names: [gatekeeper-webhook-server-cert]
  writes: any
  paths: [data]

- name: Rancher
  verified: false
  managers: [rancher, agent]
  kinds: [apps/*, batch/*, /Service, networking.k8s.io/Ingress]
  paths:
    - metadata.annotations["field.cattle.io/publicEndpoints"]
    - metadata.annotations["field.cattle.io/creatorId"]

- name: Rancher
  verified: false
  managers: [rancher, agent]
  kinds: [/Namespace]
  paths: ['metadata.annotations["*cattle.io/*"]', 'metadata.labels["*cattle.io/*"]']

- name: AWS Load Balancer Controller
  verified: false
  managers: [controller]
  kinds: [/Service]
  paths: [spec.loadBalancerClass]
  values: [service.k8s.aws/*]

- name: GKE
  verified: false
  managers: [glbc]
  kinds: [/Service]
  paths:
    - metadata.annotations["cloud.google.com/neg"]
    - metadata.annotations["cloud.google.com/neg-status"]

- name: GKE
  verified: false
  managers: [glbc]
  kinds: [networking.k8s.io/Ingress]
  paths: ['metadata.annotations["ingress.kubernetes.io/*"]']

- name: AKS
  managers: [admissionsenforcer]
  kinds: [admissionregistration.k8s.io/*WebhookConfiguration]
  paths:
    - webhooks[*].namespaceSelector.matchExpressions[key=control-plane]
    - webhooks[*].namespaceSelector.matchExpressions[key=kubernetes.azure.com/managedby]

- name: OpenShift
  managers: [openshift.io/image-registry-pull-secrets_service-account-controller]
  kinds: [/ServiceAccount]
  paths:
    - imagePullSecrets[name=*-dockercfg-*]
    - secrets[name=*-dockercfg-*]
    - metadata.annotations["openshift.io/internal-registry-pull-secret-ref"]

- name: OpenShift
  verified: false
  managers: [service-ca-operator]
  kinds: [/ConfigMap, /Service]
  paths:
    - data["service-ca.crt"]
    - metadata.annotations["service.*.openshift.io/serving-cert-signed-by"]

- name: OpenShift
  verified: false
  managers: [cluster-policy-controller]
  kinds: [/Namespace]
  paths: ['metadata.annotations["openshift.io/sa.scc.*"]']

- name: Velero
  verified: false
  managers: [velero-server, velero]
  kinds: ["*"]
  paths: ['metadata.labels["velero.io/backup-name"]', 'metadata.labels["velero.io/restore-name"]']

- name: Crossplane
  managers: [managed.crossplane.io/api-simple-reference-resolver]
  kinds: ["*.*/*"]
  whenWiped: false
  paths: [spec.forProvider, spec.initProvider]

- name: Crossplane
  verified: false
  managers: [provider, provider-*, crossplane, crossplane-*, "*.crossplane.io/*"]
  kinds: ["*.*/*"]
  whenWiped: false
  paths:
    - spec.forProvider
    - spec.resourceRef
    - spec.compositionRef
    - spec.compositionRevisionRef
    - metadata.annotations["crossplane.io/external-*"]
