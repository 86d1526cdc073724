import { setFlagsFromString } from 'node:v8';

/**
 * Left alone, V8 sizes its heap by the machine, and keeps some 100 MB of spent batches and pages.
 * Call this after the last worker thread has started, since starting one resets the first flag.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=15');
  setFlagsFromString('--incremental-marking-hard-trigger=50');
}
