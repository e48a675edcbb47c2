# Globs over manager names. A name is self-declared, so none of these excuses a difference alone.

deployers:
  - argocd-controller
  - argocd-application-controller
  - argocd-applicationset-controller
  - helm
  - helm-controller
  - kustomize-controller
  - Terraform
  - terraform-provider-*
  - pulumi-kubernetes*
  - pulumi-resource-kubernetes
  - configsync.gke.io
  - fleetagent
  - kapp
  - kluctl
  - tanka
  - timoni

# Tools that a person drives. A client that names no manager is recorded by its User-Agent.
people:
  - kubectl*
  - oc
  - argocd-server
  - argocd
  - k9s
  - node-fetch  # Lens
  - Lens
  - OpenLens
  - Freelens
  - headlamp*
  - dashboard
  - dashboard-api
  - Mozilla  # Browsers, and the consoles that run in them
  - GoogleCloudConsole
  - curl

# The people's tools that are the deployer of an object which has no other.
mayDeploy: [kubectl, kubectl-client-side-apply, kubectl-create]

# Known controllers that need no entry in controllers.yaml.
controllers: [kube-apiserver, kube-scheduler, kubelet, cloud-controller-manager, vpa-*]
