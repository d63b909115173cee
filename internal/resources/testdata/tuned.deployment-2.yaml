metadata:
  annotations:
    cache.example.com/default-image.memcached: memcached:default
    cache.example.com/pod-revision: "2"
    cache.example.com/template: 6e21e71a909411ba04ec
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
  minReadySeconds: 30
  progressDeadlineSeconds: 630
  replicas: 3
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      cache.example.com/memcached: cache
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
    type: RollingUpdate
  template:
    metadata:
      annotations:
        cache.example.com/memory-need: 1443Mi
        cache.example.com/name: cache
        cache.example.com/pod-revision: "2"
        example.com/note: hello
      labels:
        app.kubernetes.io/instance: cache
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/component: server
        cache.example.com/memcached: cache
        team: shop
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
        - --port=211
        - --memory-limit=1024
        - --conn-limit=4096
        - --threads=8
        - --max-item-size=5242880
        - -o
        - modern
        command:
        - memcached
        image: memcached:default
        imagePullPolicy: IfNotPresent
        name: memcached
        ports:
        - containerPort: 211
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
            memory: 1443Mi
          requests:
            cpu: 500m
            memory: 1443Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 1000
        startupProbe:
          failureThreshold: 300
          periodSeconds: 1
          tcpSocket:
            port: memcached
        terminationMessagePolicy: FallbackToLogsOnError
      enableServiceLinks: false
      imagePullSecrets:
      - name: pull
      nodeSelector:
        disk: ssd
      priorityClassName: high
      schedulerName: packer
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile:
          type: RuntimeDefault
        sysctls:
        - name: net.ipv4.ip_unprivileged_port_start
          value: "0"
      serviceAccount: cache
      serviceAccountName: cache
      tolerations:
      - key: cache
        operator: Exists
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
        maxSkew: 2
        topologyKey: rack
        whenUnsatisfiable: DoNotSchedule
status: {}
