# A cache that stays warm through rollouts and node drains.
apiVersion: cache.example.com/v1alpha1
kind: Memcached
metadata:
  name: warm
spec:
  size: 3
  stableAddresses: true
  handover:
    enabled: true
