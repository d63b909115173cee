# A login, from a kubernetes.io/basic-auth Secret.
apiVersion: cache.example.com/v1alpha1
kind: Memcached
metadata:
  name: auth
spec:
  auth:
    secretName: auth-login
