import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import type { KubeObject } from '@pillion/api';
import type { KubeClient } from './client.ts';
import { hasCode, KubeError } from './errors.ts';

export interface Watcher<T> {
  /** Everything that exists, as of this resource version. */
  replaced(objects: T[], resourceVersion: string): void;
  changed(object: T): void;
  deleted(object: T): void;
  /** All that happened up to this `performance.now()` has been delivered. */
  current?(asOf: number): void;
  failed(error: unknown): void;
}

type WatchEvent<T> =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: T }
  | { type: 'ERROR'; object: { code: number; message: string } };

/** A quiet watch and a dead connection look alike, so the server is asked to end each this soon. */
const HEARTBEAT_SECONDS = 3;
/** After a failure, the first clean end is the proof of having caught up. */
const RECOVERY_SECONDS = 1;
const GRACE_MS = 2000;
const LIST_SILENCE_MS = 15_000;
const BACKOFF_MS = { first: 100, most: 1500 };

/**
 * Follows a collection until the signal aborts. The library's informer gives up after one failure,
 * and its Watch cannot abandon a connection that goes silent before the response.
 */
export async function listAndWatch<T extends KubeObject>(
  client: KubeClient,
  path: string,
  watcher: Watcher<T>,
  { signal, query }: { signal: AbortSignal; query?: Record<string, string> },
): Promise<void> {
  let resourceVersion: string | undefined;
  let failures = 0;

  async function list(): Promise<void> {
    const objects: T[] = [];
    let listed = '';
    for await (const page of client.pages<T>(path, { query, signal, timeoutMs: LIST_SILENCE_MS })) {
      objects.push(...page.items);
      listed = page.metadata.resourceVersion;
    }
    watcher.replaced(objects, listed);
    resourceVersion = listed;
  }

  async function watch(timeoutSeconds: number): Promise<void> {
    const response = await client.open('GET', path, {
      query: { ...query, watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds },
      timeoutMs: timeoutSeconds * 1000 + GRACE_MS,
      signal,
    });
    try {
      for await (const line of createInterface({ input: response })) {
        const { type, object } = JSON.parse(line) as WatchEvent<T>;
        if (type === 'ERROR') throw new KubeError(object.code, object.message);
        if (type === 'DELETED') watcher.deleted(object);
        else if (type !== 'BOOKMARK') watcher.changed(object);
        resourceVersion = object.metadata.resourceVersion;
      }
    } finally {
      response.destroy();
    }
  }

  while (!signal.aborted) {
    const started = performance.now();
    try {
      if (resourceVersion === undefined) await list();
      else await watch(failures > 0 ? RECOVERY_SECONDS : HEARTBEAT_SECONDS);
      watcher.current?.(started);
      failures = 0;
    } catch (error) {
      if (signal.aborted) return;
      // 410: the history is gone. 504: the version is from the future, as after a restore of etcd.
      if (hasCode(error, 410, 504)) resourceVersion = undefined;
      watcher.failed(error);
      const backoff = Math.min(BACKOFF_MS.first * 2 ** failures++, BACKOFF_MS.most);
      await setTimeout(backoff * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => {});
    }
  }
}
