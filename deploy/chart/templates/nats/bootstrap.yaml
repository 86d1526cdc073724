{{- /* Secrets are made in the cluster, so that rendering the chart always gives the same bytes. */}}
{{- define "pillion.hookMetadata" -}}
{{ include "pillion.metadata" . }}
annotations:
  helm.sh/hook: pre-install,pre-upgrade
  helm.sh/hook-weight: {{ index . 2 | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- if not .Values.nats.external.url }}
{{- $this := list $ "bootstrap" }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "pillion.hookMetadata" (append $this 0) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "pillion.hookMetadata" (append $this 0) | nindent 2 }}
rules:
  # It can neither read nor change one. The role lasts only as long as the Job.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "pillion.hookMetadata" (append $this 1) | nindent 2 }}
{{ include "pillion.binds" (append $this "Role") }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "pillion.hookMetadata" (append $this 2) | nindent 2 }}
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {{- include "pillion.labels" $this | nindent 8 }}
    spec:
      {{- include "pillion.podBasics" $this | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: bootstrap
          {{- include "pillion.image" $ | nindent 10 }}
          args:
            - bootstrap
            - --namespace={{ .Release.Namespace }}
            - --nats-domain={{ include "pillion.natsDomain" $ }}
          {{- include "pillion.containerSecurity" $ | nindent 10 }}
          resources: {{- toYaml .Values.policy.resources | nindent 12 }}
{{- end }}
