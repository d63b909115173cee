# Addresses that outlive pods. Clients read them from the Secret stable-binding.
apiVersion: cache.example.com/v1alpha1
kind: Memcached
metadata:
  name: stable
spec:
  size: 3
  memory: 256Mi
  stableAddresses: true
