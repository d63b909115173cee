# The operator's image. Caches' pods pull it too, for the agent and the router.
image:
  repository: example.com/memcached-operator
  # Empty, it is the chart's appVersion.
  tag: ""
  # sha256:..., to pin the image.
  digest: ""
  pullPolicy: IfNotPresent
# For the operator's pods only. A cache names its own, in spec.podTemplate.imagePullSecrets.
imagePullSecrets: []

# The image of a cache that has no spec.image. Changing it restarts no cache.
memcachedImage: docker.io/library/memcached:1.6.45-alpine

# The namespaces to serve, which must exist. The operator then gets Roles only, and serves no metrics.
# Empty, it serves the whole cluster.
watchNamespaces: []

crd:
  # Turn this off where someone else installs the CRD. helm uninstall never deletes it.
  install: true

# One leads, and the others stand by.
replicas: 2
resources:
  requests:
    cpu: 10m
    memory: 96Mi
  limits:
    memory: 512Mi
# More flags and variables for the manager, such as --cluster-domain=example.org.
extraArgs: []
extraEnv: []
podLabels: {}
podAnnotations: {}

nodeSelector: {}
# Empty, the pods prefer separate nodes and zones.
affinity: {}
# These two have a lost node's pod replaced after 20 s. A list of your own replaces them.
tolerations:
- {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 20}
- {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 20}
topologySpreadConstraints: []
priorityClassName: ""

monitoring:
  # A ServiceMonitor for the operator's own metrics. It needs the Prometheus operator's CRDs.
  enabled: false
  # For a Prometheus that selects monitors by label.
  labels: {}
