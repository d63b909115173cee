metadata:
  annotations:
    cache.example.com/default-image.router: operator:default
    cache.example.com/pod-revision: "3"
    cache.example.com/template: 3fa50fb79cb725519da3
  labels:
    app.kubernetes.io/instance: cache
    app.kubernetes.io/managed-by: memcached-operator
    app.kubernetes.io/name: memcached
    cache.example.com/memcached: cache
  name: cache-router
  namespace: shop
  ownerReferences:
  - apiVersion: cache.example.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Memcached
    name: cache
    uid: ""
spec:
  replicas: 2
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      cache.example.com/component: router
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
        cache.example.com/memory-need: 613Mi
        cache.example.com/name: cache
        cache.example.com/pod-revision: "3"
        config.alpha.linkerd.io/proxy-enable-native-sidecar: "true"
        config.beta.linkerd.io/proxy-enable-native-sidecar: "true"
        sidecar.istio.io/nativeSidecar: "true"
      labels:
        app.kubernetes.io/instance: cache
        app.kubernetes.io/managed-by: memcached-operator
        app.kubernetes.io/name: memcached
        cache.example.com/component: router
        cache.example.com/memcached: cache
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  cache.example.com/component: router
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
        - --keys-dir=/memcached-operator/keys
        - --metrics-port=9150
        - --plaintext-port=11212
        - --pod-dir=/memcached-operator/pod
        - --port=11211
        - --ready-port=9152
        - --state-dir=/memcached-operator/state
        - --tls-dir=/memcached-operator/tls
        command:
        - /router
        image: operator:default
        imagePullPolicy: IfNotPresent
        name: router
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
        - containerPort: 9151
          name: control
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /readyz
            port: 9152
          periodSeconds: 2
          timeoutSeconds: 2
        resources:
          limits:
            memory: 613Mi
          requests:
            memory: 613Mi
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
            port: control
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /memcached-operator/tls
          name: tls
        - mountPath: /memcached-operator/client-ca
          name: client-ca
        - mountPath: /memcached-operator/auth
          name: auth
        - mountPath: /memcached-operator/state
          name: state
        - mountPath: /memcached-operator/keys
          name: keys
        - mountPath: /memcached-operator/pod
          name: pod
      enableServiceLinks: false
      securityContext:
        runAsGroup: 11211
        runAsNonRoot: true
        runAsUser: 11211
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 45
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
            cache.example.com/component: router
            cache.example.com/memcached: cache
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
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
      - emptyDir:
          medium: Memory
        name: state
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
