# One address for any client: routed:11211. Each item is on two nodes.
apiVersion: cache.example.com/v1alpha1
kind: Memcached
metadata:
  name: routed
spec:
  size: 3
  router:
    copies: 2
