import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { createAuthority, type KeyPair, type Validity } from '@pillion/certificates';

/** Made once for each folder, so that kubeconfigs and tokens outlive a restart. */
export interface Credentials {
  authority: KeyPair;
  token: string;
  webhookSecret: string;
  serviceAccountKey: string;
}

const DAY_MS = 86_400_000;

export function validForDays(days: number): Validity {
  return { from: new Date(Date.now() - DAY_MS), to: new Date(Date.now() + days * DAY_MS) };
}

export async function createCredentials(): Promise<Credentials> {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return {
    authority: await createAuthority('pillion-sandbox', validForDays(3650)),
    token: randomBytes(24).toString('hex'),
    webhookSecret: randomBytes(24).toString('hex'),
    serviceAccountKey: privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
  };
}
