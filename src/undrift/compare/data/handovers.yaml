# Hand-overs: a mark in Git, or another object, gives a field away. The field is then any machine's
# to write. A person's write of it is still a finding, unless the row says `anyone`.
#
# to         Who gets the field, in words.
# evidence   As in controllers.yaml, and so are kinds, paths, writes and managers. `writes` is `any`
#            by default.
# marks      Globs over `key` or `key=value`. Git's object must have such an annotation or label.
# markedBy   With `marks`: globs, of which the manager that wrote the mark must match one.
# by         In place of `marks`: the `group/Kind` of the objects, in the same namespace, that hand over.
# refs       Paths in such an object to references that have a kind and a name.
# names      Paths in such an object to bare names.
# each       A path in such an object. Each value there takes the place of `$` in `paths`.
# counts     In place of `paths`: the replica count is handed over within this range. `least` and
#            `most` list paths and then a default. `also` has paths to counts outside the range.
# weights    Where such an object records each destination's weight, and that destination's names.
#            Once someone else has written a route's list, only these pass for the controller's.

# Autoscalers. A person's count within the range lasts only until the autoscaler's next decision.

- to: the autoscaler
  evidence: seen
  by: autoscaling/HorizontalPodAutoscaler
  refs: &scale-target [spec.scaleTargetRef]
  counts: &min-max {least: [spec.minReplicas, 1], most: [spec.maxReplicas]}
  anyone: true

- to: KEDA
  evidence: read
  by: keda.sh/ScaledObject
  refs: *scale-target
  counts:
    least: [spec.minReplicaCount, 0]
    most: [spec.maxReplicaCount, 100]
    also:
      - spec.idleReplicaCount
      - spec.fallback.replicas
      - metadata.annotations["autoscaling.keda.sh/paused-replicas"]
  anyone: true

- {to: Datadog, evidence: recalled, by: datadoghq.com/WatermarkPodAutoscaler, refs: *scale-target, counts: *min-max, anyone: true}
- {to: OpenShift, evidence: recalled, by: autoscaling.openshift.io/MachineAutoscaler, refs: *scale-target, counts: *min-max, anyone: true}

- to: Datadog
  evidence: recalled
  by: datadoghq.com/DatadogPodAutoscaler
  refs: [spec.targetRef]
  counts: {least: [spec.constraints.minReplicas, 1], most: [spec.constraints.maxReplicas]}
  anyone: true

- to: Actions Runner Controller
  evidence: recalled
  by: actions.summerwind.dev/HorizontalRunnerAutoscaler
  kinds: [actions.summerwind.dev/*]
  names: [spec.scaleTargetRef.name]
  counts: *min-max
  anyone: true

- to: Agones
  evidence: recalled
  by: autoscaling.agones.dev/FleetAutoscaler
  kinds: [agones.dev/Fleet]
  names: [spec.fleetName]
  paths: [spec.replicas]

- to: cluster-autoscaler
  evidence: read
  kinds: [cluster.x-k8s.io/*]
  marks: [cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size]
  counts:
    least: ['metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size"]']
    most: ['metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"]']
  anyone: true

- to: an external autoscaler
  evidence: read
  kinds: [cluster.x-k8s.io/*]
  marks: [cluster.x-k8s.io/replicas-managed-by]
  paths: [spec.replicas]

- to: kube-downscaler
  evidence: read
  kinds: [apps/*, batch/*, argoproj.io/Rollout]
  marks: [downscaler/uptime, downscaler/downtime, downscaler/*scale-period, downscaler/force-*time]
  paths: [spec.replicas, spec.suspend, 'metadata.annotations["downscaler/original-replicas"]']

- to: pvc-autoresizer
  evidence: read
  kinds: [/PersistentVolumeClaim]
  marks: [resize.topolvm.io/storage_limit]
  paths: [spec.resources.requests.storage, 'metadata.annotations["resize.topolvm.io/pre_capacity_bytes"]']

- to: Kueue
  evidence: read
  kinds: [batch/Job]
  marks: [kueue.x-k8s.io/queue-name]
  paths: [spec.suspend, spec.parallelism, spec.template.spec.nodeSelector, spec.template.spec.tolerations]

# Secrets

- to: cert-manager
  evidence: seen
  by: cert-manager.io/Certificate
  kinds: [/Secret]
  names: [spec.secretName]
  paths:
    - data["tls.*"]
    - data["ca.crt"]
    - data["key.der"]
    - data["tls-combined.pem"]
    - data["keystore.*"]
    - data["truststore.*"]
    - metadata.annotations["cert-manager.io/*"]
    - metadata.labels["controller.cert-manager.io/fao"]

- to: kubernetes-replicator
  evidence: seen
  kinds: [/Secret, /ConfigMap, rbac.authorization.k8s.io/Role, rbac.authorization.k8s.io/RoleBinding]
  marks: [replicator.v1.mittwald.de/replicate-from]
  paths: [data, binaryData, rules, subjects, 'metadata.annotations["replicator.v1.mittwald.de/replicated-*"]']

- to: Reflector
  evidence: read
  kinds: [/Secret, /ConfigMap]
  marks: [reflector.v1.k8s.emberstack.com/reflects]
  paths:
    - data
    - binaryData
    - metadata.annotations["reflector.v1.k8s.emberstack.com/reflected-*"]
    - metadata.annotations["reflector.v1.k8s.emberstack.com/auto-reflects"]

- to: Sealed Secrets
  evidence: read
  kinds: [/Secret]
  marks: [sealedsecrets.bitnami.com/patch=true]
  writes: add
  paths: [data, metadata.labels, metadata.annotations]

- to: Sealed Secrets
  evidence: read
  kinds: [/Secret]
  marks: [sealedsecrets.bitnami.com/managed=true]
  paths: [data]

- to: kubernetes-secret-generator
  evidence: read
  kinds: [/Secret]
  marks: [secret-generator.v1.mittwald.de/autogenerate, secret-generator.v1.mittwald.de/type]
  writes: add
  paths: [data, 'metadata.annotations["secret-generator.v1.mittwald.de/*"]']

- to: OpenShift
  evidence: read
  kinds: [/ConfigMap]
  marks: [service.*.openshift.io/inject-*cabundle=true]
  paths: ['data["service-ca.crt"]']

- to: OpenShift
  evidence: recalled
  kinds: [/ConfigMap]
  marks: [config.openshift.io/inject-trusted-cabundle=true]
  paths: ['data["ca-bundle.crt"]', 'metadata.annotations["openshift.io/owning-component"]']

# Restarts and image updates that the workload asks for

- to: Reloader
  evidence: seen
  kinds: [apps/Deployment]
  marks: [deployment.reloader.stakater.com/pause-period]
  paths: [spec.paused, 'metadata.annotations["deployment.reloader.stakater.com/paused-at"]']

- to: Wave
  evidence: read
  kinds: [apps/*]
  marks: [wave.pusher.com/update-on-config-change=true]
  paths: ['**.metadata.annotations["wave.pusher.com/config-hash"]']

- to: Keel
  evidence: read
  kinds: [apps/*, batch/CronJob]
  marks: [keel.sh/policy]
  managers: [keel]
  paths:
    - "**.containers[*].image"
    - "**.initContainers[*].image"
    - '**.metadata.annotations["keel.sh/update-time"]'
    - metadata.annotations["kubernetes.io/change-cause"]

- to: Kargo
  evidence: read
  kinds: [argoproj.io/Application]
  marks: [kargo.akuity.io/authorized-stage]
  paths: ["**.targetRevision", "**.kustomize.images", "**.helm.parameters"]

# Argo Rollouts

- to: Argo Rollouts
  evidence: seen
  by: argoproj.io/Rollout
  kinds: [apps/*]
  refs: [spec.workloadRef]
  paths: [spec.replicas]

- to: Argo Rollouts
  evidence: seen
  by: argoproj.io/Rollout
  kinds: [/Service]
  names:
    - spec.strategy.blueGreen.activeService
    - spec.strategy.blueGreen.previewService
    - spec.strategy.canary.stableService
    - spec.strategy.canary.canaryService
    - spec.strategy.canary.pingPong.pingService
    - spec.strategy.canary.pingPong.pongService
  paths: [spec.selector.rollouts-pod-template-hash, 'metadata.annotations["argo-rollouts.argoproj.io/*"]']

- to: Argo Rollouts
  evidence: seen
  by: argoproj.io/Rollout
  kinds: [networking.istio.io/VirtualService]
  names:
    - spec.strategy.canary.trafficRouting.istio.virtualService.name
    - spec.strategy.canary.trafficRouting.istio.virtualServices[*].name
  each: &managed-routes spec.strategy.canary.trafficRouting.managedRoutes[*].name
  paths: ["spec.*[*].route[*].weight", "spec.http[name=$]"]
  weights: &rollout-weights
    - value: status.canary.weights.stable.weight
      names:
        - status.canary.weights.stable.serviceName
        - spec.strategy.canary.stableService
        - spec.strategy.canary.trafficRouting.istio.destinationRule.stableSubsetName
    - value: status.canary.weights.canary.weight
      names:
        - status.canary.weights.canary.serviceName
        - spec.strategy.canary.canaryService
        - spec.strategy.canary.trafficRouting.istio.destinationRule.canarySubsetName

- to: Argo Rollouts
  evidence: seen
  by: argoproj.io/Rollout
  kinds: [networking.istio.io/DestinationRule]
  names: [spec.strategy.canary.trafficRouting.istio.destinationRule.name]
  paths: ["spec.subsets[*].labels.rollouts-pod-template-hash", 'metadata.annotations["argo-rollouts.argoproj.io/*"]']

- to: Argo Rollouts
  evidence: seen
  by: argoproj.io/Rollout
  kinds: [networking.k8s.io/Ingress]
  names:
    - spec.strategy.canary.trafficRouting.alb.ingress
    - spec.strategy.canary.trafficRouting.alb.ingresses[*]
  each: *managed-routes
  paths:
    - spec.rules[*].http.paths[backend.service.name=$]
    - metadata.annotations["alb.ingress.kubernetes.io/actions.*"]
    - metadata.annotations["alb.ingress.kubernetes.io/conditions.$"]
    - metadata.annotations["rollouts.argoproj.io/managed-alb-*"]

- to: Argo Rollouts
  evidence: seen
  by: argoproj.io/Rollout
  kinds: [traefik.*/TraefikService]
  names: [spec.strategy.canary.trafficRouting.traefik.weightedTraefikServiceName]
  paths: ["spec.weighted.services[*].weight"]
  weights: *rollout-weights

- to: Argo Rollouts
  evidence: seen
  by: argoproj.io/Rollout
  kinds: [apisix.apache.org/ApisixRoute]
  names: [spec.strategy.canary.trafficRouting.apisix.route.name]
  paths: ["spec.http[*].backends[*].weight"]
  weights: *rollout-weights

- to: Argo Rollouts
  evidence: read
  by: argoproj.io/Rollout
  kinds: [split.smi-spec.io/TrafficSplit]
  names: [spec.strategy.canary.trafficRouting.smi.trafficSplitName, metadata.name]
  paths: ["spec.backends[*].weight"]
  weights: *rollout-weights

- to: Argo Rollouts
  evidence: read
  by: argoproj.io/Rollout
  kinds: [appmesh.k8s.aws/VirtualNode]
  names:
    - spec.strategy.canary.trafficRouting.appMesh.virtualNodeGroup.canaryVirtualNodeRef.name
    - spec.strategy.canary.trafficRouting.appMesh.virtualNodeGroup.stableVirtualNodeRef.name
  paths: [spec.podSelector.matchLabels.rollouts-pod-template-hash]

- to: Argo Rollouts
  evidence: read
  by: argoproj.io/Rollout
  kinds: [gateway.networking.k8s.io/*Route]
  names:
    - spec.strategy.canary.trafficRouting.plugins["argoproj-labs/gatewayAPI"].httpRoute
    - spec.strategy.canary.trafficRouting.plugins["argoproj-labs/gatewayAPI"].grpcRoute
    - spec.strategy.canary.trafficRouting.plugins["argoproj-labs/gatewayAPI"].tcpRoute
    - spec.strategy.canary.trafficRouting.plugins["argoproj-labs/gatewayAPI"].tlsRoute
    - spec.strategy.canary.trafficRouting.plugins["argoproj-labs/gatewayAPI"].httpRoutes[*].name
    - spec.strategy.canary.trafficRouting.plugins["argoproj-labs/gatewayAPI"].grpcRoutes[*].name
    - spec.strategy.canary.trafficRouting.plugins["argoproj-labs/gatewayAPI"].tcpRoutes[*].name
    - spec.strategy.canary.trafficRouting.plugins["argoproj-labs/gatewayAPI"].tlsRoutes[*].name
  each: *managed-routes
  paths:
    - spec.rules[*].backendRefs[*].weight
    - spec.rules[name=$]
    - metadata.labels["rollouts.argoproj.io/gatewayapi-canary"]
  weights: *rollout-weights

- to: Argo Rollouts
  evidence: recalled
  by: argoproj.io/Rollout
  kinds: [projectcontour.io/HTTPProxy]
  names: ['spec.strategy.canary.trafficRouting.plugins["argoproj-labs/contour"].httpProxies[*]']
  paths: ["spec.routes[*].services[*].weight", "spec.routes[*].services[weight=*]"]
  weights: *rollout-weights

- to: Argo Rollouts
  evidence: recalled
  by: argoproj.io/Rollout
  kinds: [route.openshift.io/Route]
  names: ['spec.strategy.canary.trafficRouting.plugins["argoproj-labs/openshift"].routes[*]']
  paths: [spec.to.weight, spec.alternateBackends]

# Flagger

- to: Flagger
  evidence: read
  by: flagger.app/Canary
  kinds: [apps/*]
  refs: [spec.targetRef]
  paths: [spec.replicas, 'spec.template.spec.nodeSelector["flagger.app/scale-to-zero"]']

- to: Flagger
  evidence: read
  by: flagger.app/Canary
  kinds: [/Service]
  names: &apex [spec.service.name, spec.targetRef.name]
  paths:
    - spec.selector
    - spec.ports
    - metadata.annotations["*toolkit.fluxcd.io/*"]
    - metadata.annotations["flagger.kubernetes.io/original-configuration"]

- to: Flagger
  evidence: reported
  by: flagger.app/Canary
  kinds: [networking.istio.io/VirtualService]
  names: *apex
  paths: [spec.http, spec.tcp, spec.hosts, spec.gateways, 'metadata.annotations["*toolkit.fluxcd.io/*"]', 'metadata.annotations["flagger.kubernetes.io/*"]']

- to: Flagger
  evidence: read
  by: flagger.app/Canary
  kinds: [keda.sh/ScaledObject]
  refs: [spec.autoscalerRef]
  paths: ['metadata.annotations["autoscaling.keda.sh/paused-replicas"]']

# Objects that their deployer creates and then leaves alone. Under another deployer the mark is idle.

- to: anyone, since Flux only creates it
  evidence: reported
  marks: [kustomize.toolkit.fluxcd.io/ssa=IfNotPresent]
  markedBy: [kustomize-controller]
  paths: &everything ["**"]
  anyone: true

- {to: "anyone, since kapp only creates it", evidence: recalled, marks: [kapp.k14s.io/update-strategy=skip], markedBy: [kapp], paths: *everything, anyone: true}

- to: anyone, since Config Sync only creates it
  evidence: recalled
  marks: [client.lifecycle.config.k8s.io/mutation=ignore]
  markedBy: [configsync.gke.io]
  paths: *everything
  anyone: true
