import { hasCode, type KubeClient } from '@pillion/kube';
import type { Log } from '@pillion/runtime';
import { advance, type Keyring, type Terms } from './rotation.ts';
import { Secrets } from './secrets.ts';
import { readWebhookConfigurations } from './webhook-configurations.ts';

export interface KeeperOptions extends Omit<Terms, 'host'> {
  namespace: string;
  issuedSecret?: string;
}

/** Every replica runs one, and none leads: the API server lets one of any two racing writes win. */
export class Keeper {
  readonly #secrets: Secrets;
  readonly #terms: Terms;

  constructor(
    private readonly kube: KubeClient,
    private readonly options: KeeperOptions,
    private readonly log: Log,
  ) {
    this.#secrets = new Secrets(kube, options.namespace);
    this.#terms = { ...options, host: `pillion-admission.${options.namespace}.svc` };
  }

  /** Hands over the shared keyring, publishes it, and rotates it, until nothing more is due. */
  async reconcile(adopt: (keyring: Keyring) => void): Promise<void> {
    try {
      while (await this.#step(adopt));
    } catch (error) {
      // Another replica got there first, and the next round takes up what it wrote.
      if (!hasCode(error, 409)) throw error;
    }
  }

  async #step(adopt: (keyring: Keyring) => void): Promise<boolean> {
    const publish = await readWebhookConfigurations(this.kube);
    const { keyring, version, requested } = await this.#secrets.read();
    if (keyring) adopt(keyring);
    const published = keyring ? await publish(keyring) : false;

    const { issuedSecret } = this.options;
    const issued = issuedSecret ? await this.#secrets.readIssued(issuedSecret) : undefined;
    const circumstances = { now: Date.now(), published, requested, issued };
    const advanced = await advance(keyring, this.#terms, circumstances);
    if (!advanced) return false;
    await this.#secrets.write(advanced, version);
    const stage = advanced.next
      ? 'next CA trusted'
      : advanced.previousCa
        ? 'CA changed'
        : 'settled';
    this.log.info({ stage }, keyring ? 'rotated certificates' : 'made new certificates');
    return true;
  }
}
