import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { styleText } from 'node:util';
import { KEYS, API_VERSION } from '@pillion/api';
import { type Sandbox, until } from '@pillion/sandbox';

const NAMESPACE = 'demo';
const SIDECAR = { name: 'log-shipper', image: 'fluent/fluent-bit:4.0' };
const POLICY = {
  apiVersion: API_VERSION,
  kind: 'SidecarPolicy',
  metadata: { name: 'logs', namespace: NAMESPACE },
  spec: { sidecars: [SIDECAR] },
};
const SHOW_INIT_CONTAINERS =
  'jsonpath={range .spec.initContainers[*]}{.name}  {.image}  restartPolicy={.restartPolicy}{"\\n"}{end}';

/** Runs a command, and returns what it printed, which must include each of `expected`. */
function expectOutput(
  [program = '', ...args]: string[],
  { expected, env, input }: { expected: string[]; env: NodeJS.ProcessEnv; input?: object },
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { env }, (error, stdout, stderr) => {
      const output = `${stdout}${stderr}`.trimEnd() || (error?.message ?? '');
      const missing = expected.find((text) => !output.includes(text));
      if (missing === undefined) resolve(output);
      else reject(new Error(`the demo expected "${missing}", and got:\n${output}`));
    });
    child.stdin?.on('error', () => {}).end(input && JSON.stringify(input));
  });
}

/** Shows Pillion's promises through kubectl, and throws at the first that is not kept. */
export async function runDemo(
  sandbox: Sandbox,
  pillion: string[],
  say: (text: string) => void,
): Promise<void> {
  const { info } = sandbox;
  const env = { ...process.env, KUBECONFIG: info.kubeconfig };
  const kubectl = (args: string[], expected: string[], input?: object): Promise<string> => {
    return expectOutput([info.kubectl, '-n', NAMESPACE, ...args], { expected, env, input });
  };
  const createPod = (name: string, expected: string[], ...flags: string[]): Promise<string> => {
    return kubectl(['run', name, '--image=nginx', ...flags], expected);
  };
  let steps = 0;
  const step = async (title: string, action: () => Promise<string>): Promise<void> => {
    say(`\n${styleText('bold', `${++steps}. ${title}`)}`);
    say((await action()).replace(/^/gm, '   '));
  };
  // The folder may hold the pods and records of earlier demos.
  const run = randomBytes(2).toString('hex');
  const [web, api] = [`web-${run}`, `api-${run}`];
  const since = new Date().toISOString();

  await step(`Label a namespace ${KEYS.injection}=enabled`, () => {
    const metadata = { name: NAMESPACE, labels: { [KEYS.injection]: 'enabled' } };
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata };
    return kubectl(['apply', '-f', '-'], [`namespace/${NAMESPACE} `], namespace);
  });
  await step(`Apply a policy that adds the sidecar ${SIDECAR.name}`, async () => {
    const applied = await kubectl(['apply', '-f', '-'], ['pillion.dev/logs '], POLICY);
    await until(() => createPod(web, [SIDECAR.name], '--dry-run=server', '-o', 'json'));
    return applied;
  });
  await step(`Create the pod ${web}. It gets the sidecar`, () => {
    return createPod(web, [SIDECAR.image, 'restartPolicy=Always'], '-o', SHOW_INIT_CONTAINERS);
  });
  await step(
    `Take the policy service away. The pod ${api} is refused, not let in bare`,
    async () => {
      await sandbox.child('policy').kill();
      return createPod(api, ['pillion: PolicyUnavailable: ']);
    },
  );
  await step('Bring it back. Injection resumes by itself', async () => {
    await sandbox.child('policy').start();
    await sandbox.untilReady();
    return createPod(api, [SIDECAR.image], '--dry-run=server', '-o', SHOW_INIT_CONTAINERS);
  });
  await step('Both decisions are in the audit trail', () => {
    const filters = ['-n', NAMESPACE, '--type=admission', `--since=${since}`];
    const command = [...pillion, 'audit', ...filters];
    const expected = [web, 'injected', api, 'PolicyUnavailable'];
    return until(() => expectOutput(command, { expected, env }));
  });
}
