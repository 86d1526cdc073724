apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: { name: mesh }
spec:
  podSelector: { matchLabels: { app: web } }
  sidecars:
    - name: proxy
      image: example.com/proxy:1.2
      env: [{ name: SERVICE, value: '${{ workload.name }}.${{ pod.metadata.namespace }}' }]
