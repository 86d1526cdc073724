import { setTimeout } from 'node:timers/promises';
import type { AuditRecord } from '@pillion/api';
import { type Bus, BusUnavailableError, publishRecord } from '@pillion/bus';
import { type Refusal, refuse } from '@pillion/engine';
import { inSpan, type Span } from '@pillion/runtime';
import { nextTurn } from './next-turn.ts';

const PATIENCE_MS = 2000;
/** A message that was sent as a NATS server died is never answered. */
const ATTEMPT_MS = 1000;
const RETRY_MS = 100;

/** A pod is admitted only once its record is in the stream. */
export class AdmissionRecorder {
  readonly #bus: Bus;
  #isDown = false;

  constructor(bus: Bus) {
    this.#bus = bus;
  }

  record(record: AuditRecord, parent: Span): Promise<Refusal | undefined> {
    return inSpan('publish record', { parent, kind: 'PRODUCER' }, (span) =>
      this.#publish(record, span),
    );
  }

  /** Rides out a short outage, and once one has outlasted its patience, fails promptly. */
  async #publish(record: AuditRecord, parent: Span): Promise<Refusal | undefined> {
    const deadline = performance.now() + PATIENCE_MS;
    await nextTurn();
    for (;;) {
      try {
        const timeoutMs = Math.max(
          Math.min(ATTEMPT_MS, Math.ceil(deadline - performance.now())),
          1,
        );
        await publishRecord(this.#bus, record, { parent, timeoutMs });
        this.#isDown = false;
        return undefined;
      } catch (error) {
        if (!(error instanceof BusUnavailableError)) throw error;
        this.#isDown ||= performance.now() + RETRY_MS >= deadline;
        if (this.#isDown) {
          const advice = 'try again shortly, or run "pillion check"';
          return refuse(
            'AuditUnavailable',
            `the pod cannot be recorded, since ${error.message}; ${advice}`,
          );
        }
        await setTimeout(RETRY_MS);
      }
    }
  }
}
