{{- $this := list $ "admission" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "pillion.metadata" $this | nindent 2 }}
spec:
  replicas: {{ .Values.admission.replicas }}
  {{- include "pillion.rollingUpdate" $ | nindent 2 }}
  selector:
    matchLabels: {{- include "pillion.selector" $this | nindent 6 }}
  template: {{- include "pillion.servicePod" $this | nindent 4 }}
            # The kubelet's port: firewalls in front of nodes tend to let the API server reach it.
            - { name: PILLION_PORT, value: '10250' }
            - { name: PILLION_DRAIN_SECONDS, value: {{ quote .Values.admission.drainSeconds }} }
            - { name: PILLION_SPOOL_DIR, value: /var/spool/pillion }
            - { name: PILLION_NAMESPACE, value: {{ quote .Release.Namespace }} }
            {{- with .Values.certificates }}
            - { name: PILLION_LEAF_DAYS, value: {{ quote .leafDays }} }
            - { name: PILLION_CA_DAYS, value: {{ quote .caDays }} }
            - { name: PILLION_OVERLAP_SECONDS, value: {{ quote .overlapSeconds }} }
            {{- if .certManager.enabled }}
            - { name: PILLION_ISSUED_SECRET, value: pillion-admission-tls }
            {{- end }}
            {{- end }}
          ports:
            - { name: https, containerPort: 10250 }
            - { name: health, containerPort: 8081 }
          volumeMounts:
            - { name: nats, mountPath: /etc/pillion/nats, readOnly: true }
            - { name: spool, mountPath: /var/spool/pillion }
      volumes:
        {{- include "pillion.natsVolume" $ | nindent 8 }}
        - { name: spool, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata: {{- include "pillion.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "pillion.selector" $this | nindent 4 }}
  ports:
    - { name: https, port: 443, targetPort: https }
