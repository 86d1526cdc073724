import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse, parseAllDocuments } from 'yaml';
import { SWITCH_SPELLINGS } from '@pillion/api';
import { findProgram } from '@pillion/sandbox';
import { eventually, outputOf, ROOT, run, useSandbox } from '../support/sandbox.ts';

const CHART = `${ROOT}deploy/chart`;
const NAMESPACE = 'pillion-system';
const sandbox = useSandbox({ parts: ['controlPlane'] });

let helm;
beforeAll(async () => {
  helm = await findProgram('helm');
  const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
  await sandbox.namespace({ name: NAMESPACE, labels });
}, 600_000);

function template(values = {}) {
  const stdin = { image: { repository: 'example.com/pillion' }, ...values };
  return run([helm, 'template', 'pillion', CHART, '-n', NAMESPACE, '--values=-'], { stdin });
}

async function render(values = {}) {
  const documents = parseAllDocuments(await outputOf(template(values)));
  const objects = documents.map((document) => document.toJS()).filter(Boolean);
  return Object.fromEntries(objects.map((item) => [`${item.kind}/${item.metadata.name}`, item]));
}

const variablesOf = ({ spec }) =>
  Object.fromEntries(
    spec.template.spec.containers[0].env.map(({ name, value, valueFrom }) => {
      return [name, value ?? valueFrom.secretKeyRef];
    }),
  );

const OWN_STORES = {
  nats: { external: { url: 'tls://nats.example.com', secretName: 'my-nats' } },
  audit: { postgres: { secretName: 'my-database' } },
};
const CUSTOMISED = {
  image: { repository: 'example.com/pillion', tag: 20300101 },
  imagePullSecrets: [{ name: 'registry' }],
  env: [{ name: 'OTEL_EXPORTER_OTLP_ENDPOINT', value: 'http://collector:4318' }],
  priorityClassName: 'system-cluster-critical',
  nodeSelector: { pool: 'system' },
  tolerations: [{ operator: 'Exists' }],
  podAnnotations: { team: 'platform' },
  podSecurityContext: { runAsUser: null, runAsGroup: null, fsGroup: null },
  nats: { replicas: 1, syncInterval: 'always', volume: { storageClassName: 'fast' } },
  rbac: { auditors: [{ kind: 'Group', name: 'security' }] },
  networkPolicy: { auditFrom: [{ podSelector: {} }], metricsFrom: [{ namespaceSelector: {} }] },
  monitoring: { dashboard: true },
};

test.each([
  ['the defaults', {}],
  ["the user's NATS and PostgreSQL", OWN_STORES],
  ['most other values changed', CUSTOMISED],
])('with %s, the API server takes it all, with no Pod Security warning', async (_, values) => {
  const stdin = await outputOf(template(values));
  const apply = ['apply', '--server-side', '--force-conflicts', '--dry-run=server', '-f', '-'];
  expect(await sandbox.kubectl(apply, { stdin })).toMatchObject({ code: 0, stderr: '' });
});

test('it renders the same bytes twice, and nothing that Pillion itself writes', async () => {
  const first = await outputOf(template());
  expect(await outputOf(template())).toBe(first);
  const objects = await render();
  expect(Object.keys(objects).filter((name) => name.startsWith('Secret/'))).toEqual([]);
  expect(objects['MutatingWebhookConfiguration/pillion'].webhooks[0].clientConfig).toEqual({
    service: { name: 'pillion-admission', namespace: NAMESPACE, port: 443 },
  });
});

test('both pod webhooks choose the same pods, and leave out what they are told to', async () => {
  const objects = await render({ excludeNamespaces: ['cni'] });
  const [mutate] = objects['MutatingWebhookConfiguration/pillion'].webhooks;
  const [verify] = objects['ValidatingWebhookConfiguration/pillion'].webhooks;
  for (const key of ['rules', 'namespaceSelector', 'matchConditions']) {
    expect(verify[key]).toEqual(mutate[key]);
  }
  expect(mutate.namespaceSelector.matchExpressions.flatMap(({ values }) => values ?? [])).toEqual([
    ...SWITCH_SPELLINGS.disabled,
    ...['kube-system', NAMESPACE, 'cni'],
  ]);
});

test("with the user's NATS and PostgreSQL, it runs neither and makes no volume", async () => {
  const objects = await render(OWN_STORES);
  expect(Object.keys(objects).filter((name) => /nats|bootstrap|Claim/.test(name))).toEqual([]);
  expect(objects['Deployment/pillion-audit'].spec.replicas).toBe(2);
  expect(variablesOf(objects['Deployment/pillion-audit'])).toMatchObject({
    PILLION_DATABASE: { name: 'my-database', key: 'url' },
    PILLION_NATS_URL: 'tls://nats.example.com',
    PILLION_NATS_PASSWORD: { name: 'my-nats', key: 'audit-password' },
  });
});

test('each PILLION_ variable that it sets is a setting of that service', async () => {
  const objects = await render({ certificates: { certManager: { enabled: true } } });
  for (const service of ['admission', 'policy', 'audit']) {
    const help = await outputOf(sandbox.pillion(['serve', service, '--help']));
    const set = Object.keys(variablesOf(objects[`Deployment/pillion-${service}`]));
    expect(help.match(/PILLION_\w+/g)).toEqual(expect.arrayContaining(set));
  }
  expect(variablesOf(objects['Deployment/pillion-admission']).PILLION_ISSUED_SECRET).toBe(
    objects['Certificate/pillion-admission'].spec.secretName,
  );
});

test('the operator gets the shipped rules, under the chosen labels', async () => {
  const labels = { release: 'prometheus' };
  const objects = await render({ monitoring: { podMonitor: true, alerts: true, labels } });
  expect(objects['PodMonitor/pillion'].metadata.labels).toMatchObject(labels);
  expect(objects['PrometheusRule/pillion'].spec).toEqual(
    parse(readFileSync(`${CHART}/files/alerts.yaml`, 'utf8')),
  );
});

test.each([
  [{ admission: { replica: 3 } }, 'replica'],
  [{ nats: { replicas: 2 } }, 'replicas'],
  [{ excludeNamespaces: ['a,b'] }, 'excludeNamespaces'],
  [{ image: {} }, 'image.repository is required'],
  [{ audit: { replicas: 2 } }, 'replicas cannot share SQLite'],
  [{ nats: { external: { url: 'nats://nats' } } }, 'nats.external.secretName is required'],
])('it refuses the values %j', async (values, problem) => {
  expect(await template(values)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(problem),
  });
});

test('the schema has exactly the values, and the version is that of the package', () => {
  const read = (file) => parse(readFileSync(`${CHART}/${file}`, 'utf8'));
  const { properties } = read('values.schema.json');
  const compare = (values, known) => {
    expect(Object.keys(values)).toEqual(Object.keys(known).filter((key) => key !== 'global'));
    for (const [key, value] of Object.entries(values)) {
      const inner = known[key].properties;
      if (inner && Object.keys(value).length > 0) compare(value, inner);
    }
  };
  compare(read('values.yaml'), properties);
  const { version } = read('../../package.json');
  expect(read('Chart.yaml')).toMatchObject({ version, appVersion: version });
});

describe('each account has no more than it needs', () => {
  const can = async (account, action) => {
    const as = `--as=system:serviceaccount:${NAMESPACE}:pillion-${account}`;
    const { stdout } = await sandbox.kubectl(['auth', 'can-i', as, '-n', NAMESPACE, ...action]);
    return stdout.trim() === 'yes';
  };
  beforeAll(async () => {
    const items = Object.values(await render()).filter(({ kind }) => kind.includes('Role'));
    await sandbox.apply({ apiVersion: 'v1', kind: 'List', items });
  });

  test.each([
    ['get secrets/pillion-certificates', ['admission']],
    ['get secrets/pillion-nats', []],
    ['create secrets', []],
    ['patch mutatingwebhookconfigurations/pillion', ['admission']],
    ['patch mutatingwebhookconfigurations/another', []],
    ['list sidecarpolicies', ['policy']],
    ['patch sidecarpolicies', []],
    ['create tokenreviews', ['audit']],
    ['list pods', []],
  ])('%s: %j', (action, expected) =>
    eventually(async () => {
      const accounts = ['admission', 'policy', 'audit'];
      const answers = await Promise.all(accounts.map((name) => can(name, action.split(' '))));
      expect(accounts.filter((_, index) => answers[index])).toEqual(expected);
    }),
  );
});
