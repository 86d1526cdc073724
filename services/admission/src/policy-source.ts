import { setImmediate } from 'node:timers/promises';
import { KEYS, type NamespaceInfo, type Pod, readNames } from '@pillion/api';
import {
  BusUnavailableError,
  MOST_NAMES,
  type PolicyClient,
  type PolicyRequest,
} from '@pillion/bus';
import { PolicySet, type Refusal, refuse } from '@pillion/engine';
import { inSpan, type Span } from '@pillion/runtime';
import { PolicyCache } from './policy-cache.ts';

export interface InScope {
  namespace: NamespaceInfo;
  policies: PolicySet;
}

/** A lookup has 2 s in all, less a margin to write the answer. */
export const LOOKUP_MS = 1900;
/** A replica that stops answering in mid-fetch must leave time to ask another. */
const FETCH_MS = 700;

/** Asks "which policies, now?" for every review. */
export class PolicySource {
  readonly #client: PolicyClient;
  readonly #cache: PolicyCache;
  readonly #boarding = new Map<string, Promise<InScope | Refusal>>();

  constructor(client: PolicyClient) {
    this.#client = client;
    this.#cache = new PolicyCache(client);
  }

  /** Reviews that arrive together share a lookup, but never one that was sent before they came. */
  scopeOf(namespace: string, pod: Pod, parent: Span): Promise<InScope | Refusal> {
    const include = readNames(pod.metadata?.annotations?.[KEYS.include])
      .filter((name) => name.length <= 253)
      .slice(0, MOST_NAMES);
    const key = [namespace, ...include].join();
    let lookup = this.#boarding.get(key);
    if (!lookup) {
      lookup = setImmediate().then(() => {
        this.#boarding.delete(key);
        const options = { parent, kind: 'CLIENT' } as const;
        return inSpan('look up policies', options, (span) =>
          this.#lookUp({ namespace, include }, span),
        );
      });
      this.#boarding.set(key, lookup);
    }
    return lookup;
  }

  async #lookUp(request: PolicyRequest<'lookup'>, parent: Span): Promise<InScope | Refusal> {
    const deadline = performance.now() + LOOKUP_MS;
    try {
      for (;;) {
        const { replica, namespace, sets } = await this.#client.ask('lookup', request, {
          parent,
          deadline,
        });
        const options = { parent, deadline: Math.min(deadline, performance.now() + FETCH_MS) };
        try {
          const parts: PolicySet[] = [];
          for (const set of sets)
            parts.push(this.#cache.cached(set) ?? (await this.#cache.fetch(set, replica, options)));
          return { namespace, policies: new PolicySet([], parts) };
        } catch (error) {
          if (!(error instanceof BusUnavailableError)) throw error;
        }
      }
    } catch (error) {
      if (!(error instanceof BusUnavailableError)) throw error;
      return refuse(
        'PolicyUnavailable',
        `${error.message}, so the pod's sidecars cannot be known; try again shortly, or run "pillion check"`,
      );
    }
  }
}
