{{- $this := list $ "policy" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "pillion.clusterMetadata" $this | nindent 2 }}
rules:
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [pillion.dev]
    resources: [clustersidecarpolicies, sidecarpolicies]
    verbs: [get, list, watch]
  - apiGroups: [pillion.dev]
    resources: [clustersidecarpolicies/status, sidecarpolicies/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "pillion.clusterMetadata" $this | nindent 2 }}
{{ include "pillion.binds" (append $this "ClusterRole") }}
