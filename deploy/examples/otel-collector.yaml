# Runs an OpenTelemetry collector on localhost, and points the app's SDK at it. A pod asks for it:
#
#   annotations:
#     pillion.dev/include: otel-collector
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata:
  name: otel-collector
spec:
  activation: OptIn
  order: 20
  sidecars:
    - name: otel-collector
      image: otel/opentelemetry-collector:0.128.0
      args: ['--config=env:COLLECTOR_CONFIG']
      env:
        - name: COLLECTOR_CONFIG
          value: |
            receivers:
              otlp:
                protocols:
                  grpc: {endpoint: "127.0.0.1:4317"}
                  http: {endpoint: "127.0.0.1:4318"}
            processors:
              batch: {}
            exporters:
              otlp:
                endpoint: otel-gateway.observability.svc:4317
                tls: {insecure: true}
            service:
              pipelines:
                traces: {receivers: [otlp], processors: [batch], exporters: [otlp]}
                metrics: {receivers: [otlp], processors: [batch], exporters: [otlp]}
      resources:
        requests: { cpu: 50m, memory: 64Mi }
        limits: { cpu: 500m, memory: 256Mi }
      securityContext:
        runAsUser: 10001
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
        seccompProfile: { type: RuntimeDefault }
  appContainers:
    env:
      - name: OTEL_EXPORTER_OTLP_ENDPOINT
        value: http://127.0.0.1:4318
      - name: OTEL_EXPORTER_OTLP_PROTOCOL
        value: http/protobuf
      - name: OTEL_SERVICE_NAME
        value: ${{ pod.metadata.labels[?'app.kubernetes.io/name'].orValue(workload.name) }}
      - name: OTEL_RESOURCE_ATTRIBUTES
        value: k8s.namespace.name=${{ pod.metadata.namespace }},k8s.container.name=${{ container.name }}
  maxResources: { cpu: '2', memory: 1Gi }
