import { setTimeout } from 'node:timers/promises';

const INTERVAL_MS = 100;
const PATIENCE_MS = 90_000;

/** Repeats an attempt until it succeeds. When time or hope runs out, throws its last failure. */
export async function until<T>(attempt: () => Promise<T>, hopeless = () => false): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (hopeless() || performance.now() > deadline) throw error;
      await setTimeout(INTERVAL_MS);
    }
  }
}

/** Throws unless the address answers with a success. */
export async function expectOk(url: string): Promise<void> {
  const response = await fetch(url, { signal: AbortSignal.timeout(2000) });
  const text = await response.text();
  if (!response.ok) throw new Error(text.trim());
}
