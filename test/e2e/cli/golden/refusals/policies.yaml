apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: mesh}
spec:
  activation: Required
  maxResources: {cpu: 1}
  sidecars: [{name: proxy, image: 'proxy:1'}]
