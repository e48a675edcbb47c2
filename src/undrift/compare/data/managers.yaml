# Globs over manager names. A name is self-declared, so none of these excuses a difference alone.

# Each deploy tool, with the names under which it writes.
deployers:
  Argo CD: [argocd-controller, argocd-application-controller]
  ApplicationSet: [argocd-applicationset-controller]
  Helm: [helm]
  Flux's helm-controller: [helm-controller]
  Flux's kustomize-controller: [kustomize-controller]
  Terraform: [Terraform, HashiCorp, terraform-provider-*]
  Pulumi: [pulumi-kubernetes*, pulumi-resource-kubernetes]
  Config Sync: [configsync.gke.io]
  Fleet: [fleetagent]
  kapp: [kapp]
  Kluctl: [kluctl]
  Tanka: [tanka]
  Timoni: [timoni]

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

# Names that many unrelated programs share, since they are only the name of a binary or a library.
# An entry in controllers.yaml for one of these says nothing about the other programs.
generic: [manager, controller, operator, agent, webhook, provider, main, unknown, Go-http-client]

# Names that suggest a controller. They explain nothing, but the report offers an entry to paste.
likelyControllers: ["*operator*", "*controller*", "*reconciler*", "*manager"]

# Controllers that keep their state inside a value that Git declares, where no path can single it
# out. Their changes are findings, and count as signs of a controller. EKS adds each node group's
# role to the text of the aws-auth ConfigMap.
sharesValues: [vpcLambda]
