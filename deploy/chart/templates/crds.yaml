{{- /* Templates, since Helm never upgrades what is in a crds/ folder. */}}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := merge $crd.metadata (dict "annotations" (include "pillion.keep" $ | fromYaml)) }}
---
{{ toYaml $crd }}
{{- end }}
