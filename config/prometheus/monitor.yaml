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
    bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
    tlsConfig:
      # The certificate is self-signed, unless the manager has --metrics-cert-path.
      insecureSkipVerify: true
