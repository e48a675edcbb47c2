image:
  # No image is published. Build the Dockerfile, push the image, and name it here.
  repository: ""
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The sources, and any other flags of `undrift watch`.
args: [--all-apps, --argocd-namespace=argocd]

# Reverts drift, and grants the right to write what `rbac.resources` names.
selfHeal: false

# Makes Argo CD show added fields, and grants the right to patch what `rbac.resources` names.
reveal: false

flux:
  # With selfHeal, lets undrift write as each Flux app's ServiceAccount, as Flux itself does.
  impersonate: false

guard:
  # record, warn or deny makes each pod an admission webhook, which the API server calls on port 8443.
  mode: ""

# The content of .undrift.yaml.
policy: {}

# There are shards x replicas pods. Pod N watches shard N modulo `shards`.
shards: 1
replicas: 1

token:
  # A Secret with the key `token`. Without one the chart makes a random token. Name one under
  # Argo CD or `helm template`, where each render would make another.
  existingSecret: ""

webhook:
  # A Secret with a Slack-compatible webhook's URL under the key `url`.
  existingSecret: ""

# The extension for Argo CD's page. Argo CD also needs the settings of `undrift extension manifests`.
extension:
  enabled: false
  # The chart puts the script and the proxy's token there.
  argocdNamespace: argocd
  # A Secret in the release's namespace with the proxy's token under the key `token`. You then make
  # the Secret undrift-proxy for Argo CD too. Name one under Argo CD or `helm template`.
  existingSecret: ""

# Other names by which the pages are reached, such as an Ingress's host.
allowedHosts: []

rbac:
  create: true
  # What undrift may read and, with selfHeal or reveal, write. The default includes Secrets.
  resources:
    - apiGroups: ["*"]
      resources: ["*"]

serviceAccount:
  annotations: {}

# History, and the journal that `undrift undo` needs. Without persistence they go with the pod.
persistence:
  enabled: true
  size: 1Gi
  storageClass: ""

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# Sample alerts, as a PrometheusRule.
alerts:
  enabled: false
  labels: {}

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}

extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
