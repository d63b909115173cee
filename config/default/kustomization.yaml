# Installs the operator for the whole cluster.
namespace: memcached-operator-system
namePrefix: memcached-operator-
labels:
- pairs:
    app.kubernetes.io/name: memcached-operator
resources:
- ../crd
- ../rbac
- ../manager
- metrics_service.yaml
