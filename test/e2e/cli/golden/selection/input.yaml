apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {stage: canary}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: shop
  labels: {tier: web}
  annotations:
    pillion.dev/include: asked
    pillion.dev/exclude: declined, required
spec:
  containers:
  - name: app
    image: app:1
---
apiVersion: v1
kind: Pod
metadata:
  name: elsewhere
  labels: {pillion.dev/injection: disabled}
spec:
  containers:
  - name: app
    image: app:1
