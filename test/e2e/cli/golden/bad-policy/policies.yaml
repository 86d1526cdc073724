apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: mesh}
spec:
  activation: Always
  sidecars:
  - name: proxy
    imagePullPolicy: Always
    env:
    - name: PORT
      value: 8080
    volumeMount: []
