apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: name}
spec:
  podAnnotations: {workload: '${{ workload.kind }}/${{ workload.name }}'}
