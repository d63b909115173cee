# One address for any client: routed:11211.
apiVersion: cache.example.com/v1alpha1
kind: Memcached
metadata:
  name: routed
spec:
  size: 3
  router: {}
