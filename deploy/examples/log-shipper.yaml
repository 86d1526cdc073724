# Ships the *.log files of an app's own volume with Fluent Bit. A pod names the volume:
#
#   annotations:
#     example.com/log-volume: logs
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata:
  name: log-shipper
spec:
  when: "'example.com/log-volume' in pod.metadata.annotations"
  order: 30
  sidecars:
    - name: log-shipper
      image: fluent/fluent-bit:4.0.3
      command: [/fluent-bit/bin/fluent-bit]
      args:
        - --input=tail
        - --prop=path=/logs/*.log
        - --prop=read_from_head=true
        - --prop=db=/state/positions.db
        - --prop=tag=${{ pod.metadata.namespace }}.${{ workload.name }}
        - --output=forward
        - --prop=host=fluentd.logging.svc
        - --prop=match=*
      volumeMounts:
        - name: ${{ pod.metadata.annotations['example.com/log-volume'] }}
          mountPath: /logs
          readOnly: true
        - name: log-shipper-state
          mountPath: /state
      resources:
        requests: { cpu: 20m, memory: 32Mi }
        limits: { cpu: 200m, memory: 128Mi }
      securityContext:
        runAsUser: 65532
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
        seccompProfile: { type: RuntimeDefault }
  volumes:
    - name: log-shipper-state
      emptyDir: { sizeLimit: 16Mi }
  maxResources: { cpu: '1', memory: 512Mi }
