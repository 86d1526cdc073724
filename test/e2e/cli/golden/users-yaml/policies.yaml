apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: proxy}
spec:
  sidecars: [{name: proxy, image: 'proxy:1'}]
  podLabels: {example.com/meshed: 'yes'}
  volumes: [{name: sockets, emptyDir: {}}]
  imagePullSecrets: [{name: registry}]
  appContainers:
    env: [{name: PROXY, value: 'http://localhost:15001'}]
---
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: last}
spec:
  placement: Last
  sidecars:
  - name: tail
    image: tail:1
    args: ['${{ pod.metadata.labels.?team }}', '0755']
    volumeMounts: [{name: config, mountPath: /config}]
