# Every kind of addition. Each name that they add holds "corpus", so that a test can take it out again.
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: { name: corpus-proxy }
spec:
  activation: Required
  hostNetworkPods: Inject
  initContainers:
    - { name: corpus-init, image: example.com/init:1 }
  sidecars:
    - name: corpus-proxy
      image: example.com/proxy:1
      args: ['${{ workload.kind }}/${{ workload.name }}', '${{ pod.metadata.labels.?app }}']
      env:
        - name: PORTS
          value: ${{ toJSON(pod.spec.containers.map(c, c.?ports.orValue([]).map(p, p.containerPort))) }}
      volumeMounts: [{ name: corpus-sockets, mountPath: /corpus }]
      resources: { requests: { cpu: 0.05 } }
  volumes: [{ name: corpus-sockets, emptyDir: {} }]
  imagePullSecrets: [{ name: corpus-registry }]
  podLabels: { example.com/corpus: 'true' }
  podAnnotations: { example.com/corpus: '${{ size(pod.spec.containers) }}' }
  appContainers:
    env: [{ name: corpus_container, value: '${{ container.name }}' }]
    volumeMounts: [{ name: corpus-sockets, mountPath: /corpus }]
---
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: { name: corpus-tail }
spec:
  when: pod.spec.restartPolicy == 'Always'
  placement: Last
  sidecars:
    - name: corpus-tail
      image: example.com/tail:1
      volumeMounts: [{ name: corpus-sockets, mountPath: /corpus }]
