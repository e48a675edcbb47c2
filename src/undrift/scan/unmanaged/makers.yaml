# What is known about the makers of objects. Managers and names are globs.

# People's tools that only change an object, so that they made it only if nothing else wrote to it.
editors:
  - kubectl-annotate
  - kubectl-edit
  - kubectl-label
  - kubectl-last-applied
  - kubectl-patch
  - kubectl-rollout
  - kubectl-set
  - kubectl-taint

# People's tools whose entry shows that they made the object, however much a controller added.
creators:
  - kubectl
  - kubectl-autoscale
  - kubectl-client-side-apply
  - kubectl-create
  - kubectl-debug
  - kubectl-expose
  - kubectl-run

# Deployers that keep a record which undrift reads. Their name alone accounts for nothing.
recorded:
  - argocd-controller
  - argocd-application-controller
  - helm
  - Helm
  - helm-controller
  - kustomize-controller
  - undrift

# Programs that set up a cluster, and show no sign of a controller.
installers:
  - kube-controller-manager
  - kubeadm
  - kops
  - k0s
  - k3s*
  - rke2*
  - deploy@*
  - talos*
  - machined
  - eks*
  - api-priority-and-fairness-config-*

# Objects that the cluster or a deployer makes for itself, with no owner and no mark.
#
# kinds                 As in controllers.yaml.
# names, namespaces     If given, one must match.
# labels, annotations   If given, the object must have one of these keys.
# evenByHand            It fits though a person's tool seems to have made the object.
expected:
  - kinds: [/Namespace]
    names: [default, kube-system, kube-public, kube-node-lease]
    evenByHand: true

  - kinds: [/ServiceAccount]
    names: [default]
    evenByHand: true

  - kinds: [/ConfigMap]
    names: [kube-root-ca.crt]
    evenByHand: true

  # The controller manager's own accounts. An object with no fields has no manager.
  - kinds: [/ServiceAccount]
    namespaces: [kube-system]
    names:
      - "*-controller"
      - "*-cleaner"
      - "*-garbage-collector"
      - "*-publisher"
      - bootstrap-signer
      - cloud-provider
      - coredns
      - horizontal-pod-autoscaler
      - kube-dns
      - kube-proxy
      - persistent-volume-binder

  # The API server's own.
  - kinds: [rbac.authorization.k8s.io/*]
    labels: [kubernetes.io/bootstrapping]
  - kinds: [apiregistration.k8s.io/APIService]
    labels: [kube-aggregator.kubernetes.io/automanaged]
  - kinds: [flowcontrol.apiserver.k8s.io/*]
    annotations: [apf.kubernetes.io/autoupdate-spec]
  - kinds: [networking.k8s.io/IPAddress]
    labels: [ipaddress.kubernetes.io/managed-by]

  # The add-on manager of GKE, AKS and minikube applies with kubectl.
  - kinds: ["*"]
    labels: [addonmanager.kubernetes.io/mode]
    evenByHand: true

  # State that programs keep, and that Git never holds.
  - kinds:
      - /Node
      - coordination.k8s.io/Lease
      - certificates.k8s.io/CertificateSigningRequest
      - storage.k8s.io/CSINode
      - storage.k8s.io/VolumeAttachment
  - kinds: [/PersistentVolume]
    annotations: [pv.kubernetes.io/provisioned-by]

  # Helm's release records and hooks.
  - kinds: [/Secret, /ConfigMap]
    names: [sh.helm.release.v1.*]
    labels: [owner]
  - kinds: ["*"]
    annotations: [helm.sh/hook]

  # What Argo CD makes when it first starts.
  - kinds: [/Secret]
    names: [argocd-initial-admin-secret, argocd-redis]
    evenByHand: true
  - kinds: [argoproj.io/AppProject]
    names: [default]
    evenByHand: true

# Kinds that a recorded deployer makes without marks: a release's namespace, and a chart's crds/.
unmarked: [/Namespace, apiextensions.k8s.io/CustomResourceDefinition]
