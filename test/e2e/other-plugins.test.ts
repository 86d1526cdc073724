import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startOtherWebhook } from '../support/other-webhook.ts';
import { callsDuring } from '../support/reviews.ts';
import { useSandbox } from '../support/sandbox.ts';
import { container, initNames, podWith, statusOf, Tenant } from '../support/tenant.ts';

const sandbox = useSandbox({ apiserverFlags: ['--enable-admission-plugins=AlwaysPullImages'] });
let earlier;
let later;
beforeAll(async () => {
  earlier = await startOtherWebhook(sandbox, 'earlier');
  later = await startOtherWebhook(sandbox, 'then');
});
afterAll(() => Promise.all([earlier.close(), later.close()]));

const proxy = (fields = {}) => ({
  sidecars: [container('proxy', { imagePullPolicy: 'IfNotPresent', ...fields })],
  volumes: [{ name: 'certs', emptyDir: {} }],
  appContainers: {
    env: [{ name: 'PROXY', value: '1' }],
    volumeMounts: [{ name: 'certs', mountPath: '/certs' }],
  },
});

async function tenantWhere(webhook, change) {
  const tenant = await Tenant.create(sandbox);
  await tenant.apply(tenant.policy('proxy', proxy()));
  webhook.on(tenant, change);
  return tenant;
}

/** Makes a change on a webhook's nth call alone. */
function onCall(nth, change) {
  let calls = 0;
  return (pod) => ++calls === nth && change(pod);
}

test('AlwaysPullImages has its way, and reinvocation adds nothing twice', async () => {
  const tenant = await tenantWhere(later, () => {});
  expect(await callsDuring(sandbox, () => tenant.create())).toEqual({ mutate: 2, verify: 1 });
  const [{ spec }] = await tenant.pods();
  expect(spec.initContainers).toMatchObject([{ name: 'proxy', imagePullPolicy: 'Always' }]);
  expect(spec.containers[0].env).toHaveLength(1);
  expect(await tenant.records(1)).toHaveLength(1);
});

test("a later webhook's app container gets the policy's env and mounts", async () => {
  const tenant = await tenantWhere(
    later,
    onCall(1, ({ spec }) => spec.containers.push(container('extra'))),
  );
  const [, extra] = (await tenant.create()).spec.containers;
  expect(extra.env).toEqual([{ name: 'PROXY', value: '1' }]);
  expect(extra.volumeMounts).toContainEqual({ name: 'certs', mountPath: '/certs' });
});

test("a later webhook's changes to the sidecar are kept, and the record shows the final image", async () => {
  const changes = {
    image: 'mirror/proxy:1',
    securityContext: { runAsUser: 7 },
    resources: { requests: { cpu: '1' } },
  };
  const tenant = await tenantWhere(
    later,
    onCall(1, ({ spec }) => Object.assign(spec.initContainers[0], changes)),
  );
  expect((await tenant.create()).spec.initContainers).toMatchObject([changes]);
  expect(await tenant.records(1)).toMatchObject([
    { policies: [{ containers: [{ image: 'mirror/proxy:1' }] }] },
  ]);
});

test("a later webhook's label brings the Required policy that selects it, or a refusal if it comes too late", async () => {
  const label = (pod) => (pod.metadata.labels = { data: 'pci' });
  const tenant = await tenantWhere(later, onCall(1, label));
  await tenant.apply(
    tenant.policy('scanner', {
      activation: 'Required',
      podSelector: { matchLabels: { data: 'pci' } },
    }),
  );
  expect(initNames(await tenant.create())).toEqual(['proxy', 'scanner']);

  later.on(tenant, onCall(2, label));
  await expect(tenant.create()).rejects.toThrow(
    'pillion: NotInjected: SidecarPolicy "scanner" applies to the final pod',
  );
  later.on(
    tenant,
    onCall(2, (pod) => (pod.metadata.labels = { data: 'public' })),
  );
  expect(initNames(await tenant.create())).toEqual(['proxy']);
});

test.each([
  ['the sidecar', ({ spec }) => delete spec.initContainers],
  ['its restartPolicy', ({ spec }) => delete spec.initContainers[0].restartPolicy],
])(
  'a later webhook that drops %s is mended once, and refused if it does so again',
  async (_, drop) => {
    const tenant = await tenantWhere(later, onCall(1, drop));
    expect((await tenant.create()).spec.initContainers).toMatchObject([
      { name: 'proxy', restartPolicy: 'Always' },
    ]);
    later.on(tenant, drop);
    await expect(tenant.create()).rejects.toThrow('pillion: NotInjected: the pod lacks ');
    expect(await tenant.records(2)).toMatchObject([
      { outcome: 'injected' },
      { outcome: 'refused', reason: 'NotInjected', pod: { name: expect.stringMatching(/^web-/) } },
    ]);
  },
);

test('a policy that is edited between the calls is injected afresh', async () => {
  const tenant = await tenantWhere(later, () => {});
  let edited;
  later.on(
    tenant,
    onCall(
      1,
      async () =>
        (edited = await tenant.apply(tenant.policy('proxy', proxy({ image: 'proxy:2' })))),
    ),
  );
  const pod = await tenant.create();
  expect(pod.spec.initContainers).toMatchObject([{ image: 'proxy:2', imagePullPolicy: 'Always' }]);
  expect(statusOf(pod).policies[0].revision).toBe(edited.status.revision);
});

test('a pod whose managedFields a webhook removes is still injected once', async () => {
  const tenant = await tenantWhere(earlier, ({ metadata }) => delete metadata.managedFields);
  expect(initNames(await tenant.create())).toEqual(['proxy']);
});

test("another injector's container of the same name is a conflict", async () => {
  const tenant = await tenantWhere(
    earlier,
    ({ spec }) => (spec.initContainers ??= [container('proxy')]),
  );
  await expect(tenant.create()).rejects.toThrow(/pillion: NameConflict: .*another injector/);
});

test.each([
  ['', undefined],
  [
    ' and false managedFields',
    [
      {
        manager: 'forger',
        operation: 'Update',
        apiVersion: 'v1',
        fieldsType: 'FieldsV1',
        fieldsV1: {
          'f:spec': {
            'f:initContainers': { 'k:{"name":"guard"}': { '.': {}, 'f:name': {}, 'f:image': {} } },
          },
        },
      },
    ],
  ],
])("a forged status%s cannot take out another webhook's container", async (_, managedFields) => {
  const tenant = await tenantWhere(earlier, () => {});
  const status = statusOf(await tenant.dryRun());
  status.policies[0].added.sidecars.push(container('guard'));
  earlier.on(
    tenant,
    onCall(1, ({ spec }) => (spec.initContainers = [container('guard')])),
  );
  const annotations = { 'pillion.dev/status': JSON.stringify(status) };
  expect(initNames(await tenant.create(podWith({}, { annotations, managedFields })))).toEqual([
    'proxy',
    'guard',
  ]);
});

test('a pod too broken to inject, which a webhook mends too late, is refused', async () => {
  const tenant = await tenantWhere(later, () => {});
  const annotations = (await tenant.dryRun()).metadata.annotations;
  const app = container('app', { imagePullPolicy: 'Always' });
  later.on(tenant, ({ metadata, spec }) => {
    if (metadata.labels) spec.containers = [app];
    else metadata.labels = { round: 'first' };
  });
  earlier.on(
    tenant,
    onCall(2, ({ metadata }) => (metadata.labels.round = 'second')),
  );
  await expect(tenant.create(podWith({ containers: [] }, { annotations }))).rejects.toThrow(
    'pillion: NotInjected: ',
  );
});
