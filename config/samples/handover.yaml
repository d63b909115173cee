# A cache that stays warm through rollouts and node drains, for values that never change.
# A write or delete that a client drops during a handover leaves the old value in service, so a logout
# can be undone. For sessions, use stable_addresses.yaml, or a retry recipe from docs/clients.md.
apiVersion: cache.example.com/v1alpha1
kind: Memcached
metadata:
  name: warm
spec:
  size: 3
  stableAddresses: true
  handover:
    enabled: true
