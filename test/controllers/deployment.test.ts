import { expect, test } from '@jest/globals';
import { pathOf, PODS } from '@pillion/kube';
import { eventually, outputOf, useSandbox } from '../support/sandbox.ts';

// Apart from `npm test`, which must pass where no controller manager can be had.
const sandbox = useSandbox({ controllerManager: true });

test("a Deployment's pods get the sidecar, and one record each under their final names", async () => {
  const namespace = await sandbox.namespace({ optIn: true });
  const kubectl = (...args) => outputOf(sandbox.kubectl(['-n', namespace, ...args]));
  const env = [{ name: 'WORKLOAD', value: '${{ workload.kind }}/${{ workload.name }}' }];
  await sandbox.apply({
    apiVersion: 'pillion.dev/v1alpha1',
    kind: 'SidecarPolicy',
    metadata: { name: 'proxy', namespace },
    spec: { sidecars: [{ name: 'proxy', image: 'proxy:1', env }] },
  });
  await kubectl('wait', 'sidecarpolicy/proxy', '--for=condition=Ready');
  await kubectl('create', 'deployment', 'web', '--image=web:1', '--replicas=3');

  const pods = await eventually(async () => {
    const pods = await sandbox.kube.list(pathOf(PODS, { namespace }));
    expect(pods).toHaveLength(3);
    return pods;
  });
  for (const { spec } of pods) {
    expect(spec.initContainers).toMatchObject([
      { name: 'proxy', restartPolicy: 'Always', env: [{ value: 'Deployment/web' }] },
    ]);
  }

  await eventually(async () => {
    const query = ['audit', '-n', namespace, '--workload=Deployment/web', '-o', 'jsonl'];
    const lines = (await outputOf(sandbox.pillion(query))).trim().split('\n');
    const records = lines.map((line) => JSON.parse(line));
    expect(records.map(({ pod }) => pod.name).sort()).toEqual(pods.map((p) => p.metadata.name));
    expect(records[0].user).toBe('system:serviceaccount:kube-system:replicaset-controller');
  });
});
