# Differences that are no drift, whichever manager's name is on them.
#
# kinds, paths   As in controllers.yaml.
# writes         add: only what Git does not declare. set: changes too. any: removals too.
#                order: only the order of a list's items.
# values         If given, the only values that it may write or remove. exceptValues never fit.
# owners         deployers: nobody but a deployer owns it. others: no person or deployer does.
#                machines: no person does. nobody: it has no owner, and the record is intact.
# managers       With `owners`: globs that each owner must match.

- rule: tracking
  reason: a deployer's tracking metadata
  paths:
    - metadata.annotations["argocd.argoproj.io/tracking-id"]
    - metadata.annotations["argocd.argoproj.io/installation-id"]
    - metadata.labels["app.kubernetes.io/instance"]
    - metadata.labels["argocd.argoproj.io/instance"]
    - metadata.annotations["meta.helm.sh/release-name"]
    - metadata.annotations["meta.helm.sh/release-namespace"]
    - metadata.labels["kustomize.toolkit.fluxcd.io/name"]
    - metadata.labels["kustomize.toolkit.fluxcd.io/namespace"]
    - metadata.labels["helm.toolkit.fluxcd.io/name"]
    - metadata.labels["helm.toolkit.fluxcd.io/namespace"]
    - metadata.labels["applyset.kubernetes.io/part-of"]

- rule: tracking
  reason: kapp's tracking metadata
  owners: deployers
  paths:
    - '**["kapp.k14s.io/app"]'
    - '**["kapp.k14s.io/association"]'
    - metadata.annotations["kapp.k14s.io/identity"]
    - metadata.annotations["kapp.k14s.io/original*"]

- rule: tracking
  reason: the tracking metadata of Rancher, Fleet and k3s
  owners: machines
  paths: ['metadata.*["objectset.rio.cattle.io/*"]']

- rule: tracking
  reason: Argo CD's mark on a running hook
  paths: [metadata.finalizers]
  values: [argocd.argoproj.io/hook-finalizer]

- rule: tracking
  reason: Argo CD's mark on a Namespace whose metadata it manages
  kinds: [/Namespace]
  paths: ['metadata.annotations["argocd.argoproj.io/sync-options"]']
  writes: any
  values: [ServerSideApply=true]
  owners: deployers

- rule: tracking
  reason: a request for Flux to reconcile
  kinds: ["*.fluxcd.io/*"]
  paths: ['metadata.annotations["reconcile.fluxcd.io/*At"]']

# The server does this only on creation, so no dry run shows it.
- rule: admission
  reason: the cluster's default IngressClass
  kinds: [networking.k8s.io/Ingress]
  paths: [spec.ingressClassName]
  owners: nobody

# GKE Autopilot does this. Only a dry run can vouch for any other change to a security context.
- rule: admission
  reason: no manager wrote it, and it only takes privileges away
  owners: nobody
  paths: ["**.securityContext.capabilities.drop"]

- rule: admission
  reason: no manager wrote it, and it only takes privileges away
  owners: nobody
  paths:
    - "**.securityContext.seccompProfile.type"
    - "**.securityContext.runAsNonRoot"
    - "**.securityContext.readOnlyRootFilesystem"
  values: [RuntimeDefault, true]

- rule: admission
  reason: no manager wrote it, and it only takes privileges away
  owners: nobody
  paths: ["**.securityContext.allowPrivilegeEscalation"]
  values: [false]

- rule: order
  reason: the same metrics in another order, which has no meaning
  kinds: [autoscaling/HorizontalPodAutoscaler]
  writes: order
  paths: [spec.metrics]

- rule: empty
  reason: a pause that was lifted
  kinds: [argoproj.io/Rollout]
  paths: [spec.paused]
  values: [false]

- rule: server
  reason: the Deployment controller counts rollouts here
  kinds: [apps/Deployment]
  writes: any
  paths: ['metadata.annotations["deployment.kubernetes.io/revision"]']

- rule: allocated
  reason: the server allocated it
  kinds: [/Service]
  paths: [spec.clusterIP, spec.clusterIPs, spec.ipFamilies]
  exceptValues: [None]

- rule: allocated
  reason: the server allocated it
  kinds: [/Service]
  paths: [spec.ipFamilyPolicy]
  values: [SingleStack]

- rule: allocated
  reason: the server allocated it
  kinds: [/Service]
  paths: ["spec.ports[*].nodePort", spec.healthCheckNodePort]
  owners: deployers

- rule: allocated
  reason: the server generated the Job's selector
  kinds: [batch/Job]
  paths:
    - spec.selector
    - "**.metadata.labels.controller-uid"
    - "**.metadata.labels.job-name"
    - '**.metadata.labels["batch.kubernetes.io/controller-uid"]'
    - '**.metadata.labels["batch.kubernetes.io/job-name"]'

- rule: tracking
  reason: Argo CD's tracking metadata, written over Git's value
  writes: set
  owners: deployers
  managers: [argocd-*, undrift]
  paths:
    - metadata.labels["app.kubernetes.io/instance"]
    - metadata.annotations["argocd.argoproj.io/tracking-id"]

- rule: tracking
  reason: Helm's tracking metadata
  writes: set
  paths: ['metadata.labels["app.kubernetes.io/managed-by"]']
  values: [Helm]

- rule: restart
  reason: a rollout restart
  writes: set
  paths:
    - spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]
    - spec.template.metadata.annotations["cattle.io/timestamp"]

- rule: restart
  reason: a rollout restart
  kinds: [argoproj.io/Rollout]
  paths: [spec.restartAt]

- rule: undrift
  reason: undrift's own record of a hold, a pause or a brake
  paths:
    - metadata.annotations["undrift/hold"]
    - metadata.annotations["undrift/pause"]
    - metadata.annotations["undrift/brakes"]

- rule: argocd
  reason: Argo CD's working state, which it removes when done
  kinds: [argoproj.io/Application, argoproj.io/ApplicationSet]
  paths:
    - operation
    - metadata.annotations["argocd.argoproj.io/refresh*"]
    - metadata.annotations["argocd.argoproj.io/hydrate*"]
    - metadata.annotations["argocd.argoproj.io/application-set-refresh"]
    - metadata.annotations["argocd.argoproj.io/deletion-approved"]

- rule: server
  reason: the server adds this to every Pod
  kinds: [/Pod]
  paths:
    - spec.volumes[name=kube-api-access-*]
    - spec.*ontainers[*].volumeMounts[name=kube-api-access-*]
    - spec.tolerations[key=node.kubernetes.io/not-ready,tolerationSeconds=300]
    - spec.tolerations[key=node.kubernetes.io/unreachable,tolerationSeconds=300]

- rule: server
  reason: the server adds this to every Pod, with the time that its flags set
  kinds: [/Pod]
  owners: deployers
  paths:
    - spec.tolerations[key=node.kubernetes.io/not-ready,tolerationSeconds=*]
    - spec.tolerations[key=node.kubernetes.io/unreachable,tolerationSeconds=*]

- rule: server
  reason: the server adds this to every Pod
  kinds: [/Pod]
  paths: [spec.serviceAccountName]
  values: [default]

- rule: controller
  reason: a controller's finalizer or owner reference
  paths: [metadata.finalizers, metadata.ownerReferences]
  owners: others

- rule: controller
  reason: an injected CA bundle
  kinds: ["?*/*"]  # Not the core group, where it would be a key of a ConfigMap or Secret.
  writes: set
  paths: ["**.caBundle"]
  owners: others
