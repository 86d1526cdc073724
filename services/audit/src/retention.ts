import { type Log, messageOf, pause } from '@pillion/runtime';
import type { Metrics } from './metrics.ts';
import type { Database } from './store/database.ts';
import { deleteBefore } from './store/writer.ts';

const DAY_MS = 86_400_000;
/** Small, since new records wait behind each. */
const BATCH = 500;
const BETWEEN_BATCHES_MS = 20;
const BETWEEN_SWEEPS_MS = 60_000;

/** Deletes records as they pass an age, until the signal. */
export async function expireRecords(
  database: Database,
  days: number,
  { metrics, log, signal }: { metrics: Metrics; log: Log; signal: AbortSignal },
): Promise<void> {
  while (days > 0 && !signal.aborted) {
    const deleted = await deleteBefore(database, Date.now() - days * DAY_MS, BATCH).catch(
      (error: unknown) => {
        log.warn({ problem: messageOf(error) }, 'cannot delete old records');
        return 0;
      },
    );
    metrics.expired.add(deleted);
    await pause(deleted === BATCH ? BETWEEN_BATCHES_MS : BETWEEN_SWEEPS_MS, signal);
  }
}
