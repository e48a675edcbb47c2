# What is of high severity. Other labels and annotations are low, and all else is medium.
#
# paths     A difference at or below one of these, or that holds one.
# fields    The same for a field of this name at any depth, but not for a label or data key.
# items     A list item at one of these that came or went.
# objects   Whether a whole object of the kind that is Missing or Orphaned is high too.

- fields: [image, images, securityContext, hostNetwork, hostPID, hostIPC, hostUsers, hostPath, hostPort]
  paths: ['**.metadata.annotations["container.apparmor.security.beta.kubernetes.io/*"]']
  items: ["**.containers[*]", "**.initContainers[*]", "**.ephemeralContainers[*]"]

- kinds: [rbac.authorization.k8s.io/*]
  objects: true
  paths:
    - rules
    - subjects
    - roleRef
    - aggregationRule
    - metadata.labels["*/aggregate-to-*"]

- kinds: [argoproj.io/AppProject]
  paths: [spec.roles]

- kinds: [/Secret]
  objects: true
  paths: [data, type, immutable]

- kinds: [/Namespace]
  paths: ['metadata.labels["pod-security.kubernetes.io/*"]']

- kinds: [/Service]
  items: ["spec.ports[*]"]
  paths:
    - spec.type
    - spec.externalIPs
    - spec.externalName
    - spec.loadBalancerIP
    - spec.loadBalancerSourceRanges
    - spec.ports[*].nodePort
    - metadata.annotations["*load-balancer*"]
    - metadata.annotations["*loadbalancer*"]
    - metadata.annotations["metallb.*"]

- kinds: [networking.k8s.io/Ingress]
  objects: true
  paths:
    - spec
    - metadata.annotations["kubernetes.io/ingress.*"]
    - metadata.annotations["alb.ingress.kubernetes.io/*"]
    - metadata.annotations["*source-range"]

- kinds: ["*NetworkPolicy", gateway.networking.k8s.io/*, networking.istio.io/Gateway, route.openshift.io/Route]
  objects: true
  paths: [spec]
