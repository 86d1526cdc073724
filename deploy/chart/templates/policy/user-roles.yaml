{{- $verbs := dict "view" "get, list, watch" "edit" "get, list, watch, create, update, patch, delete" }}
{{- range $role, $allowed := $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pillion-{{ $role }}
  labels:
    {{- include "pillion.labels" (list $ "policy") | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: {{ quote $.Values.rbac.aggregate }}
rules:
  - apiGroups: [pillion.dev]
    resources: [sidecarpolicies]
    verbs: [{{ $allowed }}]
  - apiGroups: [pillion.dev]
    resources: [clustersidecarpolicies]
    verbs: [get, list, watch]
{{- end }}
