metadata:
  annotations:
    cache.example.com/default-image.memcached: memcached:default
    cache.example.com/pod-revision: "2"
    cache.example.com/template: c7b7e8788415b25751d9
  labels:
    app.kubernetes.io/instance: cache
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/memcached: cache
  name: cache
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: cache
    uid: ""
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      cache.example.com/memcached: cache
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        cache.example.com/memory-need: 275Mi
        cache.example.com/name: cache
        cache.example.com/pod-revision: "2"
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: extstore
      labels:
        app.kubernetes.io/instance: cache
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/component: server
        cache.example.com/memcached: cache
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  cache.example.com/component: server
                  cache.example.com/memcached: cache
              matchLabelKeys:
              - pod-template-hash
              topologyKey: kubernetes.io/hostname
            weight: 100
      automountServiceAccountToken: false
      containers:
      - args:
        - --port=11211
        - --memory-limit=64
        - --conn-limit=1024
        - --threads=4
        - --max-item-size=1048576
        - --extended=ext_wbuf_size=4,ext_path=/memcached-operator/extstore/items:896m
        command:
        - memcached
        image: memcached:default
        imagePullPolicy: IfNotPresent
        name: memcached
        ports:
        - containerPort: 11211
          name: memcached
          protocol: TCP
        readinessProbe:
          failureThreshold: 6
          periodSeconds: 10
          tcpSocket:
            port: memcached
          timeoutSeconds: 5
        resources:
          limits:
            ephemeral-storage: 1152Mi
            memory: 275Mi
          requests:
            ephemeral-storage: 1Gi
            memory: 275Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 300
          periodSeconds: 1
          tcpSocket:
            port: memcached
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /memcached-operator/extstore
          name: extstore
      enableServiceLinks: false
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
      tolerations:
      - effect: NoExecute
        key: node.kubernetes.io/not-ready
        operator: Exists
        tolerationSeconds: 20
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 20
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            cache.example.com/component: server
            cache.example.com/memcached: cache
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - emptyDir:
          sizeLimit: 1Gi
        name: extstore
status: {}
