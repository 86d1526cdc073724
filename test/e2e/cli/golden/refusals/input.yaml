apiVersion: v1
kind: Pod
metadata:
  name: fine
  annotations: {resources.pillion.dev/proxy: limits.cpu=500m}
spec:
  containers:
  - name: app
    image: app:1
---
apiVersion: v1
kind: Pod
metadata:
  name: greedy
  annotations: {resources.pillion.dev/proxy: limits.cpu=8}
spec:
  containers:
  - name: app
    image: app:1
---
apiVersion: v1
kind: Pod
metadata:
  name: typo
  annotations: {pillion.dev/include: debgu}
spec:
  containers:
  - name: app
    image: app:1
---
apiVersion: v1
kind: Pod
metadata:
  name: host
spec:
  hostNetwork: true
  containers:
  - name: app
    image: app:1
