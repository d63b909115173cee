metadata:
  annotations:
    cache.example.com/default-image.install-agent: operator:default
    cache.example.com/default-image.memcached: memcached:default
    cache.example.com/pod-revision: "2"
    cache.example.com/template: d0cc37c7bab5c5468286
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
  replicas: 3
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
        cache.example.com/memory-need: 307Mi
        cache.example.com/name: cache
        cache.example.com/pod-revision: "2"
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: agent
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
        - --auth-dir=/memcached-operator/auth
        - --client-ca-dir=/memcached-operator/client-ca
        - --metrics-port=9150
        - --plaintext-port=11212
        - --port=11211
        - --run-dir=/memcached-operator/run
        - --tls-dir=/memcached-operator/tls
        - --
        - memcached
        - --port=11211
        - --memory-limit=64
        - --conn-limit=1024
        - --threads=4
        - --max-item-size=1048576
        - --extended=ext_wbuf_size=4,ext_path=/memcached-operator/extstore/items:9216m
        command:
        - /memcached-operator/agent/agent
        - run
        image: memcached:default
        imagePullPolicy: IfNotPresent
        name: memcached
        ports:
        - containerPort: 11211
          name: memcached
          protocol: TCP
        - containerPort: 11212
          name: plaintext
          protocol: TCP
        - containerPort: 9150
          name: metrics
          protocol: TCP
        readinessProbe:
          failureThreshold: 6
          periodSeconds: 10
          tcpSocket:
            port: memcached
          timeoutSeconds: 5
        resources:
          limits:
            memory: 307Mi
          requests:
            memory: 307Mi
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
        - mountPath: /memcached-operator/agent
          name: agent
        - mountPath: /memcached-operator/run
          name: run
        - mountPath: /memcached-operator/tls
          name: tls
        - mountPath: /memcached-operator/client-ca
          name: client-ca
        - mountPath: /memcached-operator/auth
          name: auth
      enableServiceLinks: false
      initContainers:
      - command:
        - /agent
        - install
        - /memcached-operator/agent/agent
        image: operator:default
        imagePullPolicy: IfNotPresent
        name: install-agent
        resources:
          limits:
            memory: 307Mi
          requests:
            memory: 307Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /memcached-operator/agent
          name: agent
      readinessGates:
      - conditionType: cache.example.com/admitted
      securityContext:
        fsGroup: 11211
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
      - ephemeral:
          volumeClaimTemplate:
            metadata: {}
            spec:
              accessModes:
              - ReadWriteOnce
              resources:
                requests:
                  storage: 10Gi
              storageClassName: fast
        name: extstore
      - emptyDir: {}
        name: agent
      - emptyDir:
          medium: Memory
        name: run
      - name: tls
        secret:
          items:
          - key: tls.crt
            path: tls.crt
          - key: tls.key
            path: tls.key
          secretName: server
      - name: client-ca
        secret:
          items:
          - key: ca.crt
            path: ca.crt
          secretName: clients
      - name: auth
        secret:
          items:
          - key: username
            path: username
          - key: password
            path: password
          secretName: login
status: {}
