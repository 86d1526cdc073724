/** A namespace has asked for more work than its turns can do. */
export class NamespaceBusyError extends Error {
  override name = 'NamespaceBusyError';
}

type Namespace = string | undefined;

interface Job {
  queuedAt: number;
  /** Says whether the job is over. */
  step(): boolean;
}

const TURN_MS = 2;
/** A namespace whose oldest job has waited this long gets no more, which bounds its queue. */
const LONGEST_WAIT_MS = 2000;
/** A step cannot be interrupted. After a turn this long, its namespace rests. */
const LONG_TURN_MS = 10;
/** Admission refuses a pod that has waited 4 s, which rests should not bring about. */
const CLEAR_BY_MS = 3000;
/** Nobody rests who has been alone for this long. */
const ALONE_MS = 5000;

/**
 * Three times as long as the turn took: a request that waits here costs little, whereas an answered one
 * goes on to load the API server. A long queue gets less, so that it still clears in time.
 */
export function restAfter(turnMs: number, queued: number, waitedMs: number): number {
  const spareMs = (CLEAR_BY_MS - waitedMs) / queued - turnMs;
  return Math.max(turnMs / 4, Math.min(spareMs, 3 * turnMs));
}

function* inOneStep<T>(work: () => T): Generator<void, T, void> {
  yield* [];
  return work();
}

/**
 * Runs computations a few milliseconds at a time, with the event loop free in between.
 * Namespaces take turns, so one that has much to compute delays only itself.
 */
export class FairScheduler {
  /** In the order of their turns. */
  readonly #ready = new Map<Namespace, Job[]>();
  readonly #resting = new Map<Namespace, Job[]>();
  #isScheduled = false;
  #lastNamespace: Namespace;
  #lastSharedAt = -Infinity;

  /** Work that belongs to no namespace is the cluster's, and is never turned away. */
  run<T>(namespace: Namespace, steps: Generator<void, T, void>): Promise<T> {
    const [oldest] = this.#ready.get(namespace) ?? this.#resting.get(namespace) ?? [];
    if (namespace && oldest && performance.now() - oldest.queuedAt > LONGEST_WAIT_MS) {
      const problem = `the policies of the namespace "${namespace}" change faster than they can be compiled`;
      return Promise.reject(new NamespaceBusyError(problem));
    }
    return this.#add(namespace, steps, 'push');
  }

  /** Waits behind the namespace's other work, however much there is: the caller must bound that. */
  enqueue<T>(namespace: Namespace, work: () => T): Promise<T> {
    return this.#add(namespace, inOneStep(work), 'push');
  }

  /** Goes ahead of the namespace's other work, so that what was begun is finished first. */
  resume<T>(namespace: Namespace, work: () => T): Promise<T> {
    return this.#add(namespace, inOneStep(work), 'unshift');
  }

  #add<T>(
    namespace: Namespace,
    steps: Generator<void, T, void>,
    place: 'push' | 'unshift',
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      const step = (): boolean => {
        try {
          const next = steps.next();
          if (next.done) resolve(next.value);
          return Boolean(next.done);
        } catch (error) {
          reject(error instanceof Error ? error : new Error(String(error)));
          return true;
        }
      };
      const jobs = this.#resting.get(namespace) ?? this.#ready.get(namespace) ?? [];
      jobs[place]({ queuedAt: performance.now(), step });
      if (!this.#resting.has(namespace)) this.#makeReady(namespace, jobs);
    });
  }

  #makeReady(namespace: Namespace, jobs: Job[]): void {
    if (jobs.length === 0) return;
    this.#ready.set(namespace, jobs);
    this.#schedule();
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#takeTurns();
      this.#isScheduled = false;
      if (this.#ready.size > 0) this.#schedule();
    });
  }

  #takeTurns(): void {
    let now = performance.now();
    const end = now + TURN_MS;
    for (const [namespace, jobs] of this.#ready) {
      const began = now;
      if (namespace !== this.#lastNamespace) this.#lastSharedAt = now;
      this.#lastNamespace = namespace;
      for (let job; now < end && (job = jobs.shift()); now = performance.now()) {
        if (!job.step()) jobs.unshift(job);
      }
      this.#ready.delete(namespace);
      if (now - began >= LONG_TURN_MS && began - this.#lastSharedAt < ALONE_MS) {
        const waitedMs = now - (jobs[0]?.queuedAt ?? now);
        this.#rest(namespace, jobs, restAfter(now - began, jobs.length, waitedMs));
      } else this.#makeReady(namespace, jobs);
      if (now >= end) return;
    }
  }

  /** Another namespace's request needs several rounds of the event loop, and gets them in one rest. */
  #rest(namespace: Namespace, jobs: Job[], milliseconds: number): void {
    this.#resting.set(namespace, jobs);
    setTimeout(() => {
      this.#resting.delete(namespace);
      this.#makeReady(namespace, jobs);
    }, milliseconds);
  }
}
