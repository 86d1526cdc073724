apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: canary}
spec:
  namespaceSelector: {matchLabels: {stage: canary}}
  sidecars: [{name: canary, image: 'canary:1'}]
---
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: database}
spec:
  podSelector: {matchExpressions: [{key: tier, operator: In, values: [db, cache]}]}
  sidecars: [{name: backup, image: 'backup:1'}]
---
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: legacy}
spec:
  when: pod.spec.serviceAccountName == 'legacy'
  sidecars: [{name: shim, image: 'shim:1'}]
---
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: asked}
spec:
  activation: OptIn
  sidecars: [{name: debug, image: 'debug:1'}]
---
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: declined}
spec:
  sidecars: [{name: extra, image: 'extra:1'}]
---
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: required}
spec:
  activation: Required
  order: -1
  sidecars: [{name: guard, image: 'guard:1'}]
---
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: trial}
spec:
  mode: Preview
  sidecars: [{name: next, image: 'next:1'}]
---
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata: {name: windows}
spec:
  os: windows
  sidecars: [{name: agent, image: 'agent:1'}]
---
apiVersion: pillion.dev/v1alpha1
kind: SidecarPolicy
metadata: {name: tenant, namespace: shop}
spec:
  sidecars: [{name: guard, image: 'guard:1'}]
