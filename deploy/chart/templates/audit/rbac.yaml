{{- $this := list $ "audit" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "pillion.clusterMetadata" $this | nindent 2 }}
rules:
  # To learn who a caller is, and which namespaces they may see.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "pillion.clusterMetadata" $this | nindent 2 }}
{{ include "pillion.binds" (append $this "ClusterRole") }}
