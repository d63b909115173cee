# Installs the operator from your catalog image, for the whole cluster.
apiVersion: v1
kind: Namespace
metadata:
  name: memcached-operator-system
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: memcached-operator
  namespace: memcached-operator-system
spec:
  sourceType: grpc
  image: example.com/memcached-operator-catalog:v0.3.0
  grpcPodConfig:
    securityContextConfig: restricted
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: memcached-operator
  namespace: memcached-operator-system
# To serve some namespaces only, list them in spec.targetNamespaces.
spec: {}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: memcached-operator
  namespace: memcached-operator-system
spec:
  name: memcached-operator
  channel: stable
  source: memcached-operator
  sourceNamespace: memcached-operator-system
