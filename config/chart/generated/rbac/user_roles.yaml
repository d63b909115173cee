# Roles for people, which join Kubernetes' own admin, edit and view.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: memcached-admin-role
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [cache.example.com]
  resources: [memcacheds, memcacheds/scale]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [cache.example.com]
  resources: [memcacheds/status]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: memcached-editor-role
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [cache.example.com]
  resources: [memcacheds, memcacheds/scale]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [cache.example.com]
  resources: [memcacheds/status]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: memcached-viewer-role
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [cache.example.com]
  resources: [memcacheds, memcacheds/scale]
  verbs: [get, list, watch]
- apiGroups: [cache.example.com]
  resources: [memcacheds/status]
  verbs: [get]
