import { readFileSync } from 'node:fs';

/** By polling, since a mounted Secret changes by a swap of links that a file watch misses. */
const POLL_MS = 1000;

/**
 * Calls `load` soon after the start, and whenever one of the files changes. A failure is reported
 * once, and changes nothing.
 */
export function followFiles(
  paths: string[],
  load: () => void,
  report: (error: unknown) => void,
): void {
  let loaded: string | undefined;
  let isReported = false;
  setInterval(() => {
    try {
      const contents = paths.map((path) => readFileSync(path, 'utf8')).join();
      if (contents !== loaded) load();
      [loaded, isReported] = [contents, false];
    } catch (error) {
      if (!isReported) report(error);
      isReported = true;
    }
  }, POLL_MS).unref();
}
