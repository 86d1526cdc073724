import { setTimeout } from 'node:timers/promises';

/** Waits out the time, or less if the signal aborts. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await setTimeout(milliseconds, undefined, { signal }).catch(() => undefined);
}
