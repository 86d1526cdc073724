import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { WebSocketServer } from 'ws';
import { parse, stringify } from 'yaml';
import { admission } from '../../support/records.ts';
import { outputOf, run } from '../../support/sandbox.ts';
import type { Served } from './store.ts';

const LABELS = { 'app.kubernetes.io/name': 'pillion', 'app.kubernetes.io/component': 'audit' };

/** The sandbox has no node. This is a kubelet's end of port forwarding, for one pod on loopback. */
function forwardPorts(server: Server, pod: string): void {
  new WebSocketServer({ server, path: `/portForward/pillion-system/${pod}` }).on(
    'connection',
    (socket, request) => {
      const port = Number(new URL(request.url!, 'https://kubelet').searchParams.get('port'));
      for (const channel of [0, 1]) socket.send(Buffer.of(channel, port & 0xff, port >> 8));
      const target = connect(port, '127.0.0.1');
      target.on('data', (data) => socket.send(Buffer.concat([Buffer.of(0), data])));
      target.on('error', ({ message }) =>
        socket.send(Buffer.from(`\x01error forwarding port: ${message}`)),
      );
      target.on('close', () => socket.close());
      socket
        .on('message', (data: Buffer) => target.write(data.subarray(1)))
        .on('close', () => target.destroy());
    },
  );
}

export function testDiscovery(served: Served): void {
  const { sandbox } = served;
  const namespace = 'pillion-system';
  const records = Array.from({ length: 1500 }, () => admission({ namespace: 'forwarded' }));
  const kubectl = (line: string) =>
    outputOf(sandbox.kubectl(['-n', namespace, ...line.split(' ')]));
  let kubelet: Server;

  async function asUser(user: object, ...args: string[]) {
    const config = parse(await readFile(sandbox.controlPlane.kubeconfig, 'utf8'));
    config.users[0].user = user;
    const file = sandbox.site.path('user-kubeconfig');
    await writeFile(file, stringify(config));
    return sandbox.pillion([
      'audit',
      '--kubeconfig',
      file,
      '-n',
      'forwarded',
      '--limit=1',
      ...args,
    ]);
  }

  beforeAll(async () => {
    const [cert, key] = await Promise.all(
      ['tls.crt', 'tls.key'].map((name) => readFile(sandbox.site.path(name))),
    );
    kubelet = createServer({ cert, key });
    forwardPorts(kubelet, 'ready');
    await once(kubelet.listen(0, '127.0.0.1'), 'listening');
    await sandbox.kube.create('/api/v1/nodes', {
      metadata: { name: 'node' },
      status: {
        addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
        daemonEndpoints: { kubeletEndpoint: { Port: (kubelet.address() as AddressInfo).port } },
      },
    });
    await sandbox.namespace({ name: namespace });
    await sandbox.kube.create(`/api/v1/namespaces/${namespace}/services`, {
      metadata: { name: 'any-name', labels: LABELS },
      spec: { selector: LABELS, ports: [{ name: 'http', port: 80, targetPort: 'query' }] },
    });
    for (const name of ['pending', 'ready']) {
      const ports = [{ name: 'query', containerPort: served.audit.port }];
      await sandbox.kube.create(`/api/v1/namespaces/${namespace}/pods`, {
        metadata: { name, labels: LABELS },
        spec: { nodeName: 'node', containers: [{ name: 'audit', image: 'pillion', ports }] },
      });
    }
    await served.trail.store(...records);
  });
  afterAll(() => void kubelet.close());

  test('says what is missing', async () => {
    expect((await sandbox.pillion(['audit'])).stderr).toContain(
      'pillion-system/any-name has no ready pod',
    );
    expect((await sandbox.pillion(['audit', '--pillion-namespace=default'])).stderr).toContain(
      'default has no Service labelled',
    );
  });

  test("forwards a port to a ready pod, and uses the kubeconfig's token", async () => {
    await sandbox.kube.patch(`/api/v1/namespaces/${namespace}/pods/ready/status`, 'merge', {
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    });
    const { items } = JSON.parse(
      await outputOf(sandbox.pillion(['audit', '-n', 'forwarded', '-o', 'json'])),
    );
    expect(items.map(({ id }) => id).sort()).toEqual(records.map(({ id }) => id).sort());
  });

  test("uses an exec plugin's token", async () => {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = JSON.stringify({
      apiVersion,
      kind: 'ExecCredential',
      status: { token: served.trail.token },
    });
    expect(
      await outputOf(asUser({ exec: { apiVersion, command: 'echo', args: [credential] } })),
    ).toContain('forwarded');
  });

  test("borrows the auditor account's token for a client certificate", async () => {
    const [key, request, cert] = ['key', 'csr', 'crt'].map((end) =>
      sandbox.site.path(`alice.${end}`),
    );
    const caKey = sandbox.site.write('alice-ca.key', sandbox.site.credentials.authority.key);
    for (const line of [
      `req -new -newkey rsa:2048 -nodes -subj /CN=alice/O=system:masters -keyout ${key} -out ${request}`,
      `x509 -req -in ${request} -CA ${sandbox.site.path('ca.crt')} -CAkey ${caKey} -set_serial 1 -out ${cert}`,
    ]) {
      await outputOf(run(['openssl', ...line.split(' ')]));
    }
    const alice = { 'client-certificate': cert, 'client-key': key };
    expect((await asUser(alice)).stderr).toContain(
      'none can be had for pillion-system/pillion-auditor',
    );

    await kubectl('create serviceaccount pillion-auditor');
    await kubectl(
      `create clusterrolebinding auditor --clusterrole=cluster-admin --serviceaccount=${namespace}:pillion-auditor`,
    );
    expect(await outputOf(asUser(alice))).toContain('forwarded');
  });

  test('names the permission that forwarding lacks', async () => {
    const { token } = await served.trail.tenant();
    await kubectl('create role finder --verb=list --resource=services,pods');
    await kubectl('create rolebinding finder --role=finder --group=system:serviceaccounts');
    expect(await asUser({ token })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/cannot forward a port: .*pods\/portforward/),
    });
  });
}
