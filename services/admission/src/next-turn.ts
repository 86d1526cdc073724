import { setImmediate } from 'node:timers/promises';

let turn: Promise<void> | undefined;

/**
 * Resolves once every review that has already arrived has been read. All who wait go on together,
 * so what they then send to NATS leaves in one write.
 */
export function nextTurn(): Promise<void> {
  return (turn ??= setImmediate().then(() => (turn = undefined)));
}
