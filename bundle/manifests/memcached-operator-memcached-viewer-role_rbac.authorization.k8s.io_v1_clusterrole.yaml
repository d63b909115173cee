apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: memcached-operator
    rbac.authorization.k8s.io/aggregate-to-view: "true"
  name: memcached-operator-memcached-viewer-role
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
- apiGroups:
  - cache.example.com
  resources:
  - memcacheds/status
  verbs:
  - get
