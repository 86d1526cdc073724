import { setTimeout } from 'node:timers/promises';
import type { AuditRecord } from '@pillion/api';
import { type Bus, type Envelope, openRecord, publishRecord, sealRecord } from '@pillion/bus';
import { type Log, messageOf, type Span } from '@pillion/runtime';
import type { Spool } from './spool.ts';

const ACK_MS = 2000;
const RETRY_MS = 250;
const UNREADABLE_RETRY_MS = 5000;
const BATCH = 128;
const FLUSH_MS = 3000;

export interface RecorderParts {
  bus: Bus;
  spool: Spool;
  log: Log;
  countLost: () => void;
}

/**
 * Every refusal is written to the spool before it is answered, and goes from there to the stream.
 * So a refusal never waits for NATS, and the way out of an outage is the way that is used every day.
 */
export class RefusalRecorder {
  readonly #parts: RecorderParts;
  #draining: Promise<void> | undefined;

  constructor(parts: RecorderParts) {
    this.#parts = parts;
    if (!parts.spool.isEmpty) this.#drainSoon();
  }

  record(record: AuditRecord, parent: Span): void {
    const { bus, spool } = this.#parts;
    try {
      spool.append(sealRecord(record, parent));
      this.#drainSoon();
    } catch (error) {
      publishRecord(bus, record, { parent, timeoutMs: ACK_MS }).catch(() =>
        this.#lose(error, record),
      );
    }
  }

  /** Gives what is left a moment to go out, since the spool's disk may go with the pod. */
  async flush(): Promise<void> {
    const { spool, log } = this.#parts;
    await Promise.race([this.#draining, setTimeout(FLUSH_MS, undefined, { ref: false })]);
    if (!spool.isEmpty) log.warn({ bytes: spool.bytes }, 'refusals are left in the spool');
  }

  #drainSoon(): void {
    this.#draining ??= this.#drain();
  }

  async #drain(): Promise<void> {
    const { spool, log } = this.#parts;
    do {
      try {
        await this.#publish((await spool.oldest()).flatMap((line) => this.#open(line)));
        await spool.dropOldest();
      } catch (error) {
        log.error({ problem: messageOf(error) }, 'cannot read the spool');
        await setTimeout(UNREADABLE_RETRY_MS, undefined, { ref: false });
      }
    } while (!spool.isEmpty);
    this.#draining = undefined;
  }

  async #publish(waiting: Envelope<AuditRecord>[]): Promise<void> {
    const { bus, log } = this.#parts;
    for (let isReported = false; waiting.length > 0;) {
      let problem: unknown;
      const sent = waiting.splice(0, BATCH).map((envelope) =>
        publishRecord(bus, envelope.body, {
          parent: envelope.traceparent,
          timeoutMs: ACK_MS,
        }).catch((error: unknown) => {
          problem = error;
          waiting.unshift(envelope);
        }),
      );
      await Promise.all(sent);
      if (!problem) continue;
      if (!isReported)
        log.warn({ problem: messageOf(problem) }, 'refusals are waiting in the spool');
      isReported = true;
      await setTimeout(RETRY_MS, undefined, { ref: false });
    }
  }

  #open(line: string): Envelope<AuditRecord>[] {
    try {
      return [openRecord(line)];
    } catch (error) {
      this.#lose(error);
      return [];
    }
  }

  #lose(error: unknown, record?: AuditRecord): void {
    this.#parts.countLost();
    this.#parts.log.error({ problem: messageOf(error), record }, 'a refusal was lost');
  }
}
