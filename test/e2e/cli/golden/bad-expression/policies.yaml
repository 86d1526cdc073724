apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: mesh}
spec:
  when: pod.spec.hostNetwork =
  podAnnotations:
    example.com/a: b
    example.com/owner: ${{ worklod.name }}
