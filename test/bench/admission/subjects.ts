// The pod and the sidecar, which are the same for every contender.

export const SIDECAR = {
  name: 'proxy',
  image: 'example.com/proxy:1.2',
  args: ['--listen=127.0.0.1:15001'],
  resources: { requests: { cpu: '10m', memory: '32Mi' }, limits: { memory: '128Mi' } },
};

const probe = (path: string) => ({ httpGet: { path, port: 8080 }, periodSeconds: 10 });

const app = (index: number) => ({
  name: `app-${index}`,
  image: 'example.com/shop/web:3.14.1',
  ports: [{ name: `http-${index}`, containerPort: 8080 }],
  env: Array.from({ length: 8 }, (_, n) => ({
    name: `SERVICE_${n}_ADDRESS`,
    value: `service-${n}.shop:8080`,
  })),
  resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
  readinessProbe: probe('/ready'),
  livenessProbe: probe('/live'),
  securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true },
  volumeMounts: [{ name: 'settings', mountPath: '/etc/web' }],
});

/** As a ReplicaSet would send it. */
export const webPod = (containers = 1) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: {
    generateName: 'web-7d9f8c6b5-',
    labels: { app: 'web', tier: 'frontend', 'pod-template-hash': '7d9f8c6b5' },
    annotations: { 'example.com/scrape': 'true' },
    ownerReferences: [
      {
        apiVersion: 'apps/v1',
        kind: 'ReplicaSet',
        name: 'web-7d9f8c6b5',
        uid: '0b0e4c1e-6f0a-4a5e-9d57-2f1c8a7b3e11',
        controller: true,
      },
    ],
  },
  spec: {
    containers: Array.from({ length: containers }, (_, index) => app(index)),
    volumes: [{ name: 'settings', configMap: { name: 'web' } }],
  },
});
