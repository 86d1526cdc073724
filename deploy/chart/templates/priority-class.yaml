{{- if not .Values.priorityClassName }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: pillion
# The highest that is not reserved for the system.
value: 1000000000
description: Without Pillion, no pod can be created in a namespace that has opted in.
{{- end }}
