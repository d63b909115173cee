apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-memcached
spec:
  clusterIP: None
  selector: {app: old}
  ports: [{name: memcache, port: 11211}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-memcached
spec:
  replicas: 3
  serviceName: {{ .Release.Name }}-memcached
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: old}
  template:
    metadata:
      labels: {app: old}
    spec:
      containers:
        - name: memcached
          image: {{ .Values.image }}
          command: [memcached]
          securityContext: {runAsUser: 1001}
          readinessProbe:
            tcpSocket: {port: 11211}
            periodSeconds: 1
