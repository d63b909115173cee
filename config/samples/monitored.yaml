# Metrics and alerts, with only the application and Prometheus let in.
apiVersion: cache.example.com/v1alpha1
kind: Memcached
metadata:
  name: monitored
spec:
  size: 2
  metrics:
    enabled: true
  networkPolicy:
    allowFrom:
    - podSelector:
        matchLabels:
          app.kubernetes.io/name: shop
    allowMetricsFrom:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
