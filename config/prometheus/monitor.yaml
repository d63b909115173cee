apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: memcached-operator
  namespace: memcached-operator-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: memcached-operator
      control-plane: controller-manager
  endpoints:
  - port: https
    scheme: https
    # Keeps a cache's namespace label from being renamed.
    honorLabels: true
    # OpenShift rejects a monitor that reads a file of Prometheus' own, such as its token.
    authorization:
      type: Bearer
      credentials:
        name: memcached-operator-metrics-scraper
        key: token
    tlsConfig:
      # The certificate is self-signed, unless the manager has --metrics-cert-path.
      insecureSkipVerify: true
