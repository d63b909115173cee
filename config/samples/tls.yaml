# TLS with client certificates. docs/tls.md has the cert-manager Certificate that makes the Secret.
apiVersion: cache.example.com/v1alpha1
kind: Memcached
metadata:
  name: tls
spec:
  size: 2
  stableAddresses: true
  tls:
    secretName: tls-server
    clientCASecretName: tls-client-ca
