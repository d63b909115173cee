# The identity that Prometheus scrapes with. It may read /metrics, and nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: memcached-operator-metrics-scraper
  namespace: memcached-operator-system
automountServiceAccountToken: false
---
# Kubernetes fills in the token.
apiVersion: v1
kind: Secret
metadata:
  name: memcached-operator-metrics-scraper
  namespace: memcached-operator-system
  annotations:
    kubernetes.io/service-account.name: memcached-operator-metrics-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: memcached-operator-metrics-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: memcached-operator-metrics-reader
subjects:
- kind: ServiceAccount
  name: memcached-operator-metrics-scraper
  namespace: memcached-operator-system
