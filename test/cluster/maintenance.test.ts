import { describe, expect, jest, test } from '@jest/globals';
import {
  eventually,
  inSystem,
  installPillion,
  kube,
  SYSTEM,
  useInstalledPillion,
} from './support/cluster.ts';
import { expectUnnoticed } from './support/pods.ts';

jest.setTimeout(300_000);
useInstalledPillion();

const SERVICES = 'app.kubernetes.io/component in (admission,policy,audit)';
const CRD = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/sidecarpolicies.pillion.dev';

/** Ends only once every old pod is gone, since its last moments are the risky ones. */
async function replacingEveryServicePod(action) {
  const pods = async () => (await inSystem('get', 'pods', '-l', SERVICES, '-o', 'name')).trim();
  const old = (await pods()).split('\n');
  expect(old).toHaveLength(5);
  await action();
  await inSystem('rollout', 'status', 'deployment', '--timeout=3m');
  await inSystem('wait', '--for=delete', '--timeout=60s', ...old);
}

async function keyring() {
  return (await kube.get(`/api/v1/namespaces/${SYSTEM}/secrets/pillion-certificates`)).data;
}

const rotate = (what) =>
  inSystem('annotate', 'secret', 'pillion-certificates', `pillion.dev/rotate=${what}`);

describe('no admission fails, and no record is lost, during', () => {
  test('a rollout of each Deployment', () =>
    expectUnnoticed(() =>
      replacingEveryServicePod(() => inSystem('rollout', 'restart', 'deployment')),
    ));

  test('an upgrade, which also brings the CRDs up to date', async () => {
    const older = [{ op: 'replace', path: '/spec/names/categories', value: ['older'] }];
    const { names } = (await kube.get(CRD)).spec;
    await kube.patch(CRD, 'json', older, { query: { fieldManager: 'helm' } });
    const variable = ['env[0].name=UPGRADED', `env[0].value=at-${Date.now()}`];
    await expectUnnoticed(() => replacingEveryServicePod(() => installPillion(...variable)));
    expect((await kube.get(CRD)).spec.names).toEqual(names);
  });

  test('a rotation of the certificate, and then of the CA', () =>
    expectUnnoticed(async () => {
      const before = await keyring();
      await rotate('leaf');
      await eventually(async () => {
        expect(await keyring()).toEqual({
          ...before,
          'tls.crt': expect.not.stringContaining(before['tls.crt']),
          'tls.key': expect.any(String),
        });
      });

      await rotate('ca');
      const path = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/pillion';
      await eventually(async () => {
        const { caBundle } = (await kube.get(path)).webhooks[0].clientConfig;
        expect(caBundle).toBe((await keyring())['ca.crt']);
        expect(caBundle).not.toBe(before['ca.crt']);
      });
    }));
});
