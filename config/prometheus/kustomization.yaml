# Has the Prometheus operator scrape the manager. Its service account needs the ClusterRole
# memcached-operator-metrics-reader.
resources:
- monitor.yaml
