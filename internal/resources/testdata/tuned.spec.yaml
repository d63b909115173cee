size: 3
containerPort: 211
memory: 1Gi
maxConnections: 4096
threads: 8
maxItemSize: 5M
extraArgs: [-o, modern]
resources:
  requests: {cpu: 500m}
podTemplate:
  labels: {team: shop}
  annotations: {example.com/note: hello}
  nodeSelector: {disk: ssd}
  affinity: {nodeAffinity: {}}
  tolerations: [{key: cache, operator: Exists}]
  topologySpreadConstraints: [{maxSkew: 2, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}]
  schedulerName: packer
  priorityClassName: high
  imagePullSecrets: [{name: pull}]
  serviceAccountName: cache
  securityContext: {runAsUser: 1000}
  containerSecurityContext: {runAsGroup: 1000}
rollout: {minReadySeconds: 30, surge: false}
