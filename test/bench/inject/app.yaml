apiVersion: v1
kind: Namespace
metadata: { name: shop }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
      annotations: { example.com/log-volume: logs }
    spec:
      containers:
        - name: web
          image: example.com/shop/web:1.4
          ports:
            - containerPort: 8080
          volumeMounts:
            - { name: logs, mountPath: /var/log/web }
      volumes:
        - { name: logs, emptyDir: {} }
