resources:
- cache_v1alpha1_memcached.yaml
