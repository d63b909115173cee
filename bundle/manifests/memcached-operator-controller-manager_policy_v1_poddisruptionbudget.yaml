apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/name: memcached-operator
  name: memcached-operator-controller-manager
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: memcached-operator
      control-plane: controller-manager
  unhealthyPodEvictionPolicy: AlwaysAllow
