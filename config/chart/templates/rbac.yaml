apiVersion: v1
kind: ServiceAccount
metadata:
  name: memcached-operator-controller-manager
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "memcached-operator.labels" . | nindent 4 }}

{{- /* The roles are copies of those in config/rbac. */}}
{{- range $path, $_ := .Files.Glob "generated/rbac/*.yaml" }}
{{- range $.Files.Get $path | splitList "\n---\n" }}
{{- $role := fromYaml . }}
{{- $grant := dict "root" $ "name" $role.metadata.name "rules" $role.rules }}

{{- if not $role.rules }}
  {{- /* A binding, which the grant makes anew. */}}
{{- else if eq $role.kind "Role" }}
  {{- include "memcached-operator.grant" (set $grant "namespace" $.Release.Namespace) }}
{{- else if eq $role.metadata.name "manager-role" }}
  {{- range $.Values.watchNamespaces | default (list "") }}
    {{- include "memcached-operator.grant" (set $grant "namespace" .) }}
  {{- end }}
{{- else if $.Values.watchNamespaces }}
  {{- /* With Roles only, no ClusterRole is installed. */}}
{{- else if eq $role.metadata.name "cluster-role" }}
  {{- include "memcached-operator.grant" $grant }}
{{- else }}
  {{- /* A role for people or other programs. */}}
  {{- $_ := set $role.metadata "name" (print "memcached-operator-" $role.metadata.name) }}
  {{- $_ := set $role.metadata "labels" (merge (include "memcached-operator.labels" $ | fromYaml) ($role.metadata.labels | default dict)) }}
---
{{ toYaml $role }}
{{- end }}
{{- end }}
{{- end }}
