metadata:
  annotations:
    cache.example.com/default-image.install-agent: operator:default
    cache.example.com/default-image.memcached: memcached:default
    cache.example.com/pod-revision: "3"
    cache.example.com/routers-per-node: "true"
    cache.example.com/template: 29919dd0dc4e2bf3a794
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
  progressDeadlineSeconds: 1140
  replicas: 3
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      cache.example.com/component: server
      cache.example.com/memcached: cache
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        cache.example.com/control: "true"
        cache.example.com/memory-need: 211Mi
        cache.example.com/name: cache
        cache.example.com/pod-revision: "3"
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: agent
        config.alpha.linkerd.io/proxy-enable-native-sidecar: "true"
        config.beta.linkerd.io/proxy-enable-native-sidecar: "true"
        sidecar.istio.io/nativeSidecar: "true"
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
        - --metrics-port=9150
        - --move-timeout=7m0s
        - --port=11211
        - --routed-keys-dir=/memcached-operator/keys
        - --routed-pod-dir=/memcached-operator/pod
        - --routed-state-dir=/memcached-operator/agent
        - --routed-tls=true
        - --run-dir=/memcached-operator/run
        - --
        - memcached
        - --port=11211
        - --memory-limit=64
        - --conn-limit=1024
        - --threads=4
        - --max-item-size=1048576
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
        - containerPort: 9151
          name: control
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
            memory: 211Mi
          requests:
            memory: 211Mi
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
        - mountPath: /memcached-operator/agent
          name: agent
        - mountPath: /memcached-operator/run
          name: run
        - mountPath: /memcached-operator/keys
          name: keys
        - mountPath: /memcached-operator/pod
          name: pod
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
            memory: 211Mi
          requests:
            memory: 211Mi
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
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 570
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
      - emptyDir: {}
        name: agent
      - emptyDir:
          medium: Memory
        name: run
      - name: keys
        secret:
          items:
          - key: previous
            path: previous
          - key: current
            path: current
          - key: next
            path: next
          secretName: cache-keys
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.uid
            path: uid
        name: pod
status: {}
