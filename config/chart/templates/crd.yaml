{{- /* A template, since Helm never upgrades what is in crds/. */}}
{{- if .Values.crd.install }}
{{- range $path, $_ := .Files.Glob "generated/crd/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata "labels" (include "memcached-operator.labels" $ | fromYaml) }}
{{- /* Deleting the CRD would delete every cache. */}}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
