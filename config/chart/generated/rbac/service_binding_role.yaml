# Lets a Service Binding controller find a cache's status.binding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: service-binding-role
  labels:
    servicebinding.io/controller: "true"
rules:
- apiGroups: [cache.example.com]
  resources: [memcacheds]
  verbs: [get, list, watch]
