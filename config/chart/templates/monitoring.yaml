{{- /* config/prometheus says why each of these is as it is. */}}
{{- if .Values.monitoring.enabled }}
{{- if .Values.watchNamespaces }}
{{- fail "monitoring.enabled does not go with watchNamespaces, since the operator's metrics endpoint needs a ClusterRole: unset one of them. Caches' own metrics work either way" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: memcached-operator
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "memcached-operator.labels" . | fromYaml) (.Values.monitoring.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "memcached-operator.selector" . | nindent 6 }}
  endpoints:
  - port: https
    scheme: https
    honorLabels: true
    authorization:
      type: Bearer
      credentials:
        name: memcached-operator-metrics-scraper
        key: token
    tlsConfig:
      insecureSkipVerify: true
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: memcached-operator-metrics-scraper
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "memcached-operator.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: memcached-operator-metrics-scraper
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "memcached-operator.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: memcached-operator-metrics-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: memcached-operator-metrics-scraper
  labels: {{- include "memcached-operator.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: memcached-operator-metrics-reader
subjects:
- kind: ServiceAccount
  name: memcached-operator-metrics-scraper
  namespace: {{ quote .Release.Namespace }}
{{- end }}
