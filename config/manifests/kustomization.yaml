# What the bundle is made from.
resources:
- bases/memcached-operator.clusterserviceversion.yaml
- ../default
- ../samples
- ../scorecard
components:
# A Role becomes the CSV's permissions, which follow the OperatorGroup. A ClusterRole would be
# cluster-wide in every install mode.
- ../namespaced-role
