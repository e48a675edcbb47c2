# How a controller's Go types respell the values of a custom kind.

# Fields that hold a built-in type, by how their path ends. That type's own rules then decide.
embedded:
  template.spec: core/v1/PodSpec
  podTemplate.spec: core/v1/PodSpec
  podSpec: core/v1/PodSpec
  containers: core/v1/Container
  initContainers: core/v1/Container
  volumes: core/v1/Volume
  volumeMounts: core/v1/VolumeMount
  tolerations: core/v1/Toleration

# Paths at which a bare number is a quantity.
quantities: ["**.limits.*", "**.requests.*", "**.cpu", "**.memory", "**.storage"]

# Globs over the names of fields whose empty, false or zero value says something that none does not.
meaningful:
  - "*[sS]elector"
  - "*[eE]nable*"
  - "*[rR]eplicas"
  - "*[rR]eplicaCount"
  - "*ClassName"
  - "allow*"
  - "auto*"
  - "max*"
  - "min*"
  - "run[aA]s*"
  - "*Limit"
  - "*Seconds"
  - "*[vV]erif*"
  - blueGreen
  - canary
  - emptyDir
  - fsGroup
  - instances
  - pause
  - selfSigned
  - tls
  - warn

# Values that a controller passes on without reading them.
opaque: [spec.values, "**.valuesObject"]
