import { setTimeout } from 'node:timers/promises';
import { container, podWith, type Tenant } from '../support/tenant.ts';

/** One creation of a pod, as its client saw it. */
export interface Attempt {
  name: string;
  started: number;
  ended?: number;
  error?: string;
  /** Where the error is a refusal of Pillion's. */
  reason?: string;
}

export const SIDECAR = 'proxy';
export const REVISION_LABEL = 'example.com/revision';

const CLIENTS = 8;
/** Each client's least time between pods. It keeps a run's size bounded by its length. */
const PACE_MS = 100;
const EDIT_EVERY_MS = 300;

/** Steady pod creation, while the policy that injects them is edited again and again. */
export class Traffic {
  readonly attempts: Attempt[] = [];
  stored = 0;
  edits = 0;
  readonly #tenant: Tenant;
  #loops: Promise<void>[] = [];
  #isRunning = false;

  constructor(tenant: Tenant) {
    this.#tenant = tenant;
  }

  async start(): Promise<void> {
    await this.#tenant.apply(this.#policy());
    this.#isRunning = true;
    this.#loops = [
      this.#repeat(EDIT_EVERY_MS, () => this.#edit()),
      ...Array.from({ length: CLIENTS }, () => this.#repeat(PACE_MS, () => this.#create())),
    ];
  }

  async stop(): Promise<void> {
    this.#isRunning = false;
    await Promise.all(this.#loops);
  }

  /** The attempts that were under way at that time, or began later. */
  since(time: number): Attempt[] {
    return this.attempts.filter(({ ended = Infinity }) => ended >= time);
  }

  async #repeat(paceMs: number, work: () => Promise<void>): Promise<void> {
    while (this.#isRunning) await Promise.all([work(), setTimeout(paceMs)]);
  }

  async #create(): Promise<void> {
    const attempt: Attempt = { name: `pod-${this.attempts.length}`, started: performance.now() };
    this.attempts.push(attempt);
    try {
      await this.#tenant.create(podWith({}, { name: attempt.name }));
      this.stored++;
    } catch ({ message }) {
      attempt.error = message;
      attempt.reason = /denied the request: pillion: (\w+): /.exec(message)?.[1];
    }
    attempt.ended = performance.now();
  }

  async #edit(): Promise<void> {
    this.edits++;
    await this.#tenant.store(this.#policy());
  }

  #policy() {
    return this.#tenant.policy(SIDECAR, {
      sidecars: [container(SIDECAR, { image: `${SIDECAR}:${this.edits}` })],
      podLabels: { [REVISION_LABEL]: String(this.edits) },
    });
  }
}
