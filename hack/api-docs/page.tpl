{{- define "gvList" -}}
# API reference
{{ range . }}
These are the types of `{{ .GroupVersionString }}`. Start at [MemcachedSpec](#memcachedspec) or [MemcachedStatus](#memcachedstatus).
A field of the spec is optional, unless it is marked as required.
{{ range .SortedTypes }}{{ if markdownShouldRenderType . }}{{ template "type" . }}{{ end }}{{ end }}
{{- end }}
{{- end }}

{{- define "type" }}
## {{ .Name }}

{{ .Doc }}
{{ if .Members }}
| Field | Description |
|---|---|
{{ range .Members }}|`{{ .Name }}` _{{ markdownRenderType .Type }}_| {{ template "field" . }}|
{{ end }}
{{- end }}
{{- if .EnumValues }}
{{ range .EnumValues }}- `{{ .Name }}`: {{ regexReplaceAll "^\\S+ " (.Doc | trim | replace "\n" " ") "" }}
{{ end }}
{{- end }}
{{- end }}

{{- define "field" }}
{{- if eq .Name "metadata" }}As in any object.{{ else }}{{ .Doc | trim | replace "\n" " " | replace "|" "\\|" }}{{ end }}
{{- if .Default }} Default: `{{ .Default }}`.{{ end }}
{{- range .Validation }}
{{- if hasPrefix "Required" . }} Required.{{ else if not (hasPrefix "Optional" .) }} {{ . }}.{{ end }}
{{- end }}
{{- end }}
