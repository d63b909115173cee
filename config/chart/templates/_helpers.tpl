{{/*
Names and selectors are those of config/default whatever the release is called, so the docs hold for
every way to install. make test-chart compares the two.
*/}}

{{- define "memcached-operator.labels" -}}
app.kubernetes.io/name: memcached-operator
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimAll "-._" }}
{{- end }}

{{- define "memcached-operator.selector" -}}
app.kubernetes.io/name: memcached-operator
control-plane: controller-manager
{{- end }}

{{- define "memcached-operator.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion }}
{{- /* A values file gives a number as a float. */}}
{{- .Values.image.repository }}:{{ kindIs "string" $tag | ternary $tag (int64 $tag) }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end }}

{{/* Gives the operator rules: in a namespace, or without one across the cluster. */}}
{{- define "memcached-operator.grant" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: memcached-operator-{{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "memcached-operator.labels" .root | nindent 4 }}
rules: {{- toYaml .rules | nindent 0 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: memcached-operator-{{ .name }}binding
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "memcached-operator.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: memcached-operator-{{ .name }}
subjects:
- kind: ServiceAccount
  name: memcached-operator-controller-manager
  namespace: {{ quote .root.Release.Namespace }}
{{- end }}
