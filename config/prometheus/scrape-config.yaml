# For a Prometheus without the Prometheus operator: a job that scrapes every cache with spec.metrics, and gives
# the labels that alerts.yaml and the dashboard go by. Prometheus must be allowed to list and watch pods.
scrape_configs:
- job_name: memcached
  kubernetes_sd_configs:
  - role: pod
    selectors:
    - {role: pod, label: cache.example.com/memcached}
  relabel_configs:
  - action: keep
    source_labels: [__meta_kubernetes_pod_container_name, __meta_kubernetes_pod_container_port_name]
    regex: (memcached|router);metrics
  # An evicted pod stays listed until it is deleted.
  - {action: drop, source_labels: [__meta_kubernetes_pod_phase], regex: Failed|Succeeded}
  - {target_label: namespace, source_labels: [__meta_kubernetes_namespace]}
  - {target_label: service, source_labels: [__meta_kubernetes_pod_label_cache_example_com_memcached]}
  - {target_label: pod, source_labels: [__meta_kubernetes_pod_name]}
  - {target_label: container, source_labels: [__meta_kubernetes_pod_container_name]}
