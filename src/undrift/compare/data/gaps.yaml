# Where `managedFields`, or a dry run, cannot be taken at its word. kinds and paths are as in
# controllers.yaml.
#
# lost       A field here can lose its owner and stay, so having none does not point to admission.
# kept       A replace keeps the live value, so a dry run of Git does not show what Git makes.
# spellings  A path, and the paths under which another way of writing records its owner.
# leftovers  A path, and the defaults that an earlier manifest can leave there. Apply owns none.

- lost: [spec.replicas, "**.serviceAccountName"]
  leftovers: {"**.imagePullPolicy": [IfNotPresent]}

# Nothing but the keys is in these, so one deleted entry would hide all that was added.
- kinds: [/ConfigMap]
  lost: [data, binaryData]

- kinds: [/Secret]
  lost: [data]

- kinds: [/Service]
  lost: [spec.clusterIP]
  kept: [spec.clusterIP, spec.ipFamilyPolicy]

# autoscaling/v1 has annotations for what it cannot express.
- kinds: [autoscaling/HorizontalPodAutoscaler]
  lost:
    - spec.behavior
    - spec.metrics
    - spec.targetCPUUtilizationPercentage
    - metadata.annotations["autoscaling.alpha.kubernetes.io/*"]
  spellings:
    spec.behavior: ['metadata.annotations["autoscaling.alpha.kubernetes.io/behavior"]']
    spec.metrics:
      - spec.targetCPUUtilizationPercentage
      - metadata.annotations["autoscaling.alpha.kubernetes.io/metrics"]
    spec.targetCPUUtilizationPercentage: [spec.metrics]
    metadata.annotations["autoscaling.alpha.kubernetes.io/behavior"]: [spec.behavior]
    metadata.annotations["autoscaling.alpha.kubernetes.io/metrics"]: [spec.metrics]
