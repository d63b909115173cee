apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: memcached-operator-controller-manager
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "memcached-operator.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "memcached-operator.selector" . | nindent 6 }}
