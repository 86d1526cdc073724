apiVersion: v2
name: pillion
description: A Kubernetes sidecar injector that fails closed and remembers every decision
type: application
version: 0.1.0
appVersion: 0.1.0
# The suffix admits the versions of managed clusters, such as 1.30.2-eks-1552ad0.
kubeVersion: '>=1.30.0-0'
keywords: [sidecar, admission, audit]
