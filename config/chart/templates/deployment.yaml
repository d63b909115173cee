apiVersion: apps/v1
kind: Deployment
metadata:
  name: memcached-operator-controller-manager
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "memcached-operator.labels" . | nindent 4 }}
    control-plane: controller-manager
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "memcached-operator.selector" . | nindent 6 }}
  template:
    metadata:
      annotations: {{- merge (dict "kubectl.kubernetes.io/default-container" "manager") (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
      labels: {{- merge (include "memcached-operator.selector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: memcached-operator-controller-manager
      terminationGracePeriodSeconds: 10
      {{- range $field := list "imagePullSecrets" "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" }}
      {{- with index $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              matchLabelKeys: [pod-template-hash]
              labelSelector:
                matchLabels: {{- include "memcached-operator.selector" . | nindent 18 }}
          - weight: 100
            podAffinityTerm:
              topologyKey: topology.kubernetes.io/zone
              matchLabelKeys: [pod-template-hash]
              labelSelector:
                matchLabels: {{- include "memcached-operator.selector" . | nindent 18 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: manager
        image: {{ include "memcached-operator.image" . | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        command:
        - /manager
        args:
        - --leader-elect
        - --health-probe-bind-address=:8081
        {{- if not .Values.watchNamespaces }}
        - --metrics-bind-address=:8443
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        - name: WATCH_NAMESPACE
          value: {{ join "," .Values.watchNamespaces | quote }}
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: RELATED_IMAGE_MEMCACHED
          value: {{ quote .Values.memcachedImage }}
        - name: RELATED_IMAGE_AGENT
          value: {{ include "memcached-operator.image" . | quote }}
        {{- with .Values.extraEnv }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        ports:
        - name: https
          containerPort: 8443
          protocol: TCP
        - name: health
          containerPort: 8081
          protocol: TCP
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          periodSeconds: 20
          timeoutSeconds: 5
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 5
          timeoutSeconds: 5
        resources: {{- .Values.resources | default dict | toYaml | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
