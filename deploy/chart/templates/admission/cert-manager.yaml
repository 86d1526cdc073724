{{- $this := list $ "admission" }}
{{- with .Values.certificates }}
{{- if .certManager.enabled }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "pillion.metadata" $this | nindent 2 }}
spec:
  secretName: pillion-admission-tls
  commonName: pillion-admission
  dnsNames: [pillion-admission.{{ $.Release.Namespace }}.svc]
  duration: {{ mul .leafDays 24 }}h0m0s
  privateKey: { algorithm: ECDSA, rotationPolicy: Always }
  issuerRef: {{- .certManager.issuerRef | default (dict "name" "pillion-admission") | toYaml | nindent 4 }}
{{- if not .certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "pillion.metadata" $this | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
{{- end }}
