# A routed cache that grows when its members are about two thirds full. The autoscaler needs an adapter,
# such as prometheus-adapter, that offers the pods' memcached_current_bytes as a custom metric.
apiVersion: cache.example.com/v1alpha1
kind: Memcached
metadata:
  name: autoscaled
spec:
  # No size: the autoscaler sets it.
  memory: 64Mi
  router: {}
  metrics: {enabled: true}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: autoscaled
spec:
  scaleTargetRef:
    apiVersion: cache.example.com/v1alpha1
    kind: Memcached
    name: autoscaled
  minReplicas: 2
  maxReplicas: 8
  metrics:
  - type: Pods
    pods:
      metric: {name: memcached_current_bytes}
      target: {type: AverageValue, averageValue: 40Mi}
  behavior:
    # A flush or a lost pod empties members for a while, which is no reason to shrink.
    scaleDown:
      stabilizationWindowSeconds: 3600
      policies:
      - {type: Pods, value: 1, periodSeconds: 600}
