import { setTimeout } from 'node:timers/promises';

/** Repeats an assertion until it holds, and returns its value. In the end, throws its failure. */
export async function eventually<T>(
  assertion: () => T | Promise<T>,
  { timeoutMs = 45_000, intervalMs = 100 } = {},
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      return await assertion();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await setTimeout(intervalMs);
    }
  }
}
