{{- $this := list $ "auditor" }}
# A user with a client certificate has no token, so `pillion audit` borrows one of this account.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "pillion.metadata" $this | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pillion-auditor
  labels:
    {{- include "pillion.labels" $this | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: {{ quote .Values.rbac.aggregate }}
rules:
  # The API server has no such resource: the audit service asks it about this rule.
  - apiGroups: [audit.pillion.dev]
    resources: [records]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "pillion.clusterMetadata" $this | nindent 2 }}
{{ include "pillion.binds" (append $this "ClusterRole") }}
{{- with .Values.rbac.auditors }}
  {{- toYaml . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "pillion.metadata" $this | nindent 2 }}
rules:
  - apiGroups: ['']
    resources: [serviceaccounts/token]
    resourceNames: [pillion-auditor]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "pillion.metadata" $this | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: pillion-auditor }
subjects: {{- toYaml . | nindent 2 }}
{{- end }}
