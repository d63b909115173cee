image:
  repository: registry.example.com:5000/operator
  tag: 20261225
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
  pullPolicy: Always
imagePullSecrets: [{name: pull}]
memcachedImage: mirror/memcached:1.6
replicas: 3
resources: {limits: {memory: 1Gi}}
extraArgs: [--cluster-domain=example.org]
extraEnv: [{name: GOGC, value: "50"}]
podLabels: {team: web, control-plane: must not win}
podAnnotations: {note: "yes"}
nodeSelector: {pool: system}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]
tolerations: [{key: system, operator: Exists}]
topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
priorityClassName: high
