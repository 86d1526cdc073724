apiVersion: v1
kind: Pod
metadata:
  name: bare
spec:
  containers:
  - name: app
    image: app:1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: my-deployment}
spec:
  template:
    spec:
      containers:
      - {name: app, image: "app:1"}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: my-replicaset}
spec:
  template:
    spec:
      containers:
      - {name: app, image: "app:1"}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: my-replicationcontroller}
spec:
  template:
    spec:
      containers:
      - {name: app, image: "app:1"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: my-statefulset}
spec:
  template:
    spec:
      containers:
      - {name: app, image: "app:1"}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: my-daemonset}
spec:
  template:
    spec:
      containers:
      - {name: app, image: "app:1"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: my-job}
spec:
  template:
    spec:
      containers:
      - {name: app, image: "app:1"}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers:
          - {name: app, image: "app:1"}
