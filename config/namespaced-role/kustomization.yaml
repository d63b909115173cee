# Turns the rights over caches from a ClusterRole into a Role.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: ClusterRole, name: .*manager-role}
  options: {allowKindChange: true}
  patch: |
    - {op: replace, path: /kind, value: Role}
    - {op: add, path: /metadata/namespace, value: memcached-operator-system}
- target: {kind: ClusterRoleBinding, name: .*manager-rolebinding}
  options: {allowKindChange: true}
  patch: |
    - {op: replace, path: /kind, value: RoleBinding}
    - {op: replace, path: /roleRef/kind, value: Role}
    - {op: replace, path: /roleRef/name, value: memcached-operator-manager-role}
    - {op: add, path: /metadata/namespace, value: memcached-operator-system}
