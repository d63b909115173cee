# Installs the operator with Roles only, to serve its own namespace. docs/installation.md says how
# to add others. The CRD is the one object that is not namespaced.
namespace: memcached-operator-system
resources:
- ../default
components:
- ../namespaced-role
patches:
- target: {kind: ClusterRole}
  patch: |
    {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: every}, $patch: delete}
- target: {kind: ClusterRoleBinding}
  patch: |
    {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: every}, $patch: delete}
# Checking who asks for metrics takes a ClusterRole, so they are off.
- target: {kind: Service}
  patch: |
    {apiVersion: v1, kind: Service, metadata: {name: every}, $patch: delete}
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: memcached-operator-controller-manager
      namespace: memcached-operator-system
    spec:
      template:
        spec:
          containers:
          - name: manager
            args:
            - --leader-elect
            - --health-probe-bind-address=:8081
            env:
            - name: WATCH_NAMESPACE
              value: null
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
