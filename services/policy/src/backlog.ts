import { setImmediate } from 'node:timers/promises';
import { type Log, messageOf, pause } from '@pillion/runtime';

const RETRY_MS = 500;

/** Work that is done in order behind the lookups, each piece again and again until it succeeds. */
export class Backlog {
  readonly #jobs = new Map<unknown, () => Promise<void> | void>();
  readonly #name: string;
  readonly #log: Log;
  readonly #signal: AbortSignal;
  #isRunning = false;

  constructor(name: string, log: Log, signal: AbortSignal) {
    this.#name = name;
    this.#log = log;
    this.#signal = signal;
  }

  get size(): number {
    return this.#jobs.size;
  }

  /** A job takes the place of one that is still waiting under the same key. */
  add(job: () => Promise<void> | void, key: unknown = job): void {
    this.#jobs.set(key, job);
    if (!this.#isRunning) void this.#run();
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    await setImmediate();
    for (const [key, job] of this.#jobs) {
      this.#jobs.delete(key);
      await this.#persist(job);
      await setImmediate();
    }
    this.#isRunning = false;
  }

  async #persist(job: () => Promise<void> | void): Promise<void> {
    for (let attempt = 1; !this.#signal.aborted; attempt++) {
      try {
        return await job();
      } catch (error) {
        if (attempt === 1)
          this.#log.warn({ problem: messageOf(error) }, `cannot ${this.#name} yet`);
        await pause(RETRY_MS, this.#signal);
      }
    }
  }
}
