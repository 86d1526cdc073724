# Keeps a Vault secret in /secrets/secret.json, where the app and its init containers can read it.
# It signs in as the role NAMESPACE.SERVICEACCOUNT. A pod names the secret:
#
#   annotations:
#     example.com/secret: secret/data/shop/web
apiVersion: pillion.dev/v1alpha1
kind: ClusterSidecarPolicy
metadata:
  name: secrets-agent
spec:
  when: "'example.com/secret' in pod.metadata.annotations"
  order: 10
  sidecars:
    - name: secrets-agent
      image: hashicorp/vault:1.19
      command:
        [
          sh,
          -c,
          'printenv AGENT_CONFIG > "$HOME/agent.json" && exec vault agent -config="$HOME/agent.json"',
        ]
      env:
        - { name: HOME, value: /home/agent }
        # toJSON() quotes what the pod's author wrote, so that it cannot add to the configuration.
        - name: AGENT_CONFIG
          value: |
            ${{ toJSON({
              'vault': {'address': 'https://vault.vault.svc:8200'},
              'auto_auth': {'method': [{
                'type': 'kubernetes',
                'config': {'role': pod.metadata.namespace + '.' + pod.spec.serviceAccountName}
              }]},
              'template': [{
                'destination': '/secrets/secret.json',
                'contents': '{{ with secret ' + toJSON(pod.metadata.annotations['example.com/secret']) +
                  ' }}{{ .Data.data | toJSON }}{{ end }}'
              }]
            }) }}
      # The pod's own init containers start only once this passes.
      startupProbe:
        exec: { command: [test, -s, /secrets/secret.json] }
        periodSeconds: 1
        failureThreshold: 120
      volumeMounts:
        - { name: secrets-agent-files, mountPath: /secrets }
        - { name: secrets-agent-home, mountPath: /home/agent }
      resources:
        requests: { cpu: 20m, memory: 64Mi }
        limits: { cpu: 250m, memory: 256Mi }
      securityContext:
        runAsUser: 100
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
        seccompProfile: { type: RuntimeDefault }
  volumes:
    - name: secrets-agent-files
      emptyDir: { medium: Memory, sizeLimit: 1Mi }
    - name: secrets-agent-home
      emptyDir: { medium: Memory, sizeLimit: 1Mi }
  appContainers:
    volumeMounts:
      - { name: secrets-agent-files, mountPath: /secrets, readOnly: true }
