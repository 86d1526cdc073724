{{- define "pillion.natsDomain" -}}
pillion-nats.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{/* Each node by name, so that a client leaves a dead one without waiting for Kubernetes. */}}
{{- define "pillion.natsNodes" -}}
{{- $ := index . 0 -}}
{{- $port := index . 1 -}}
{{- range $node := until (int $.Values.nats.replicas) -}}
{{ if $node }},{{ end }}tls://pillion-nats-{{ $node }}.{{ include "pillion.natsDomain" $ }}:{{ $port }}
{{- end }}
{{- end }}

{{- define "pillion.natsSecret" -}}
{{- with .Values.nats.external -}}
{{ if .url }}{{ required "nats.external.secretName is required with nats.external.url" .secretName | quote }}{{ else }}pillion-nats{{ end }}
{{- end }}
{{- end }}

{{- define "pillion.natsHasTls" -}}
{{ if or .Values.nats.external.tls (not .Values.nats.external.url) }}true{{ end }}
{{- end }}

{{- define "pillion.natsEnv" -}}
{{- $ := index . 0 -}}
- name: PILLION_NATS_URL
  value: {{ $.Values.nats.external.url | default (include "pillion.natsNodes" (list $ 4222)) | quote }}
- { name: PILLION_NATS_USER, value: pillion-{{ index . 1 }} }
- name: PILLION_NATS_PASSWORD
  valueFrom:
    secretKeyRef: { name: {{ include "pillion.natsSecret" $ }}, key: {{ index . 1 }}-password }
{{- if include "pillion.natsHasTls" $ }}
- { name: PILLION_NATS_CA_FILE, value: /etc/pillion/nats/ca.crt }
{{- end }}
{{- end }}

{{/* Only the CA: a service never sees the server's key, or another's password. */}}
{{- define "pillion.natsVolume" -}}
- name: nats
  {{- if include "pillion.natsHasTls" . }}
  secret:
    secretName: {{ include "pillion.natsSecret" . }}
    items: [{ key: ca.crt, path: ca.crt }]
  {{- else }}
  emptyDir: {}
  {{- end }}
{{- end }}
