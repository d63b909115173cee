apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: memcached-operator
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
  name: memcached-operator-memcached-admin-role
rules:
- apiGroups:
  - cache.example.com
  resources:
  - memcacheds
  - memcacheds/scale
  verbs:
  - get
  - list
  - watch
  - create
  - update
  - patch
  - delete
  - deletecollection
- apiGroups:
  - cache.example.com
  resources:
  - memcacheds/status
  verbs:
  - get
