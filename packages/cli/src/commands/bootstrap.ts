import { randomBytes } from 'node:crypto';
import type { Command } from 'commander';
import { createAuthority, issueCertificate, validForDays } from '@pillion/certificates';
import { hasCode, KubeClient, pathOf } from '@pillion/kube';
import { examples } from '../help.ts';

const NAME = 'pillion-nats';
/** Long, since NATS takes up a new certificate only when it is told to. */
const LIFETIME_DAYS = 3650;

interface Flags {
  namespace: string;
  natsDomain: string;
  kubeconfig?: string;
}

async function natsCredentials(domain: string): Promise<Record<string, string>> {
  const validity = validForDays(LIFETIME_DAYS);
  // Its key is thrown away, so that nothing else can ever pass for a node.
  const authority = await createAuthority('pillion-nats-ca', validity);
  const subject = { commonName: NAME, hosts: [domain, `*.${domain}`] };
  const { cert, key } = await issueCertificate(authority, subject, validity);
  // NATS reads a variable that starts with a digit as a number.
  const password = (): string => `p${randomBytes(24).toString('hex')}`;
  return {
    'ca.crt': authority.cert,
    'tls.crt': cert,
    'tls.key': key,
    'admission-password': password(),
    'policy-password': password(),
    'audit-password': password(),
  };
}

async function bootstrap({ namespace, natsDomain, kubeconfig }: Flags): Promise<void> {
  const kube = new KubeClient({ kubeconfig });
  try {
    await kube.create(pathOf({ apiVersion: 'v1', plural: 'secrets' }, { namespace }), {
      metadata: { name: NAME, labels: { 'app.kubernetes.io/name': 'pillion' } },
      stringData: await natsCredentials(natsDomain),
    });
    process.stdout.write(`secret/${NAME} created\n`);
  } catch (error) {
    if (!hasCode(error, 409)) throw error;
    process.stdout.write(`secret/${NAME} unchanged\n`);
  } finally {
    kube.close();
  }
}

export function define(command: Command): void {
  command
    .description("make NATS's certificate and passwords, unless they exist (the chart runs this)")
    .requiredOption('-n, --namespace <name>', "Pillion's own namespace")
    .requiredOption('--nats-domain <name>', "DNS name of NATS's headless Service")
    .option('--kubeconfig <file>', "by default, kubectl's, or the pod's service account")
    .addHelpText(
      'after',
      examples({
        'Stand in for the hook, where a tool runs none':
          'pillion bootstrap -n pillion-system --nats-domain pillion-nats.pillion-system.svc.cluster.local',
      }),
    )
    .action(bootstrap);
}
