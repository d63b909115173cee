# Large values on the node's disk. Add storageClassName for a volume of another kind.
apiVersion: cache.example.com/v1alpha1
kind: Memcached
metadata:
  name: extstore
spec:
  memory: 128Mi
  extstore:
    size: 2Gi
