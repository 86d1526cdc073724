# A licence header.
---
apiVersion: v1
kind: ConfigMap
metadata:   {name: untouched}   # odd spacing stays
data: {a: &a "1", b: *a}
--- # the app
apiVersion: v1
kind: List
items:
  - kind: Deployment
    apiVersion: apps/v1
    metadata:
      name: web
    spec:
      selector:
        matchLabels: &labels
          app: web
      template:
        metadata:
          labels: *labels
          annotations:
        spec:
          terminationGracePeriodSeconds: 9007199254740993
          initContainers:
            # Runs after the proxy has started.
            - name: migrate
              image: app:1
          containers:
            - name: app
              image: app:0
              image: app:1 # the last one counts
              stdin: yes
              env:
                - {name: URL, value: $(PROXY)/api}
          volumes:
            - name: config
              configMap: {name: untouched, defaultMode: 0755}
