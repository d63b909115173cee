{{- /* Checking who asks for metrics takes a ClusterRole. */}}
{{- if not .Values.watchNamespaces }}
apiVersion: v1
kind: Service
metadata:
  name: memcached-operator-controller-manager-metrics-service
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "memcached-operator.labels" . | nindent 4 }}
    control-plane: controller-manager
spec:
  selector: {{- include "memcached-operator.selector" . | nindent 4 }}
  ports:
  - name: https
    port: 8443
    protocol: TCP
    targetPort: 8443
{{- end }}
