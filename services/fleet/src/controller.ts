import { isDeepStrictEqual } from 'node:util';
import { formatProblem, KEYS, type Policy, type PolicyStatus } from '@pillion/api';
import type { Bus } from '@pillion/bus';
import { withoutRollout } from '@pillion/engine';
import { decide, type Decision, idOf, isPaused, isSettled } from '@pillion/fleet';
import {
  hasCode,
  keyOf,
  type KubeClient,
  pathOf,
  policyResource,
  type ReconcileResult,
  splitKey,
  WorkQueue,
} from '@pillion/kube';
import type { Log } from '@pillion/runtime';
import { StepRecorder } from './act/step-recorder.ts';
import { Updater, type UpdaterParts } from './act/updater.ts';
import { Census } from './observe/census.ts';
import type { Cluster } from './observe/cluster.ts';
import type { WatchedPolicy } from './observe/summaries.ts';
import { differsInSubstance, statusWith } from './status.ts';

export interface ControllerParts extends Pick<UpdaterParts, 'onAction'> {
  kube: KubeClient;
  bus: Bus;
  cluster: Cluster;
  log: Log;
  signal: AbortSignal;
  mayUpdate: boolean;
}

/** Nothing is decided on what may be older. A proof of freshness comes every 15 to 30 s. */
export const MAX_AGE_SECONDS = 60;
/** Changes of pods are gathered for this long, and then counted together. */
const GATHER_MS = 500;
/** The least time between two writes of a policy's counts. */
const WRITE_INTERVAL_MS = 2000;
const BUSY_MS = 1000;
const WATCHFUL_MS = 5000;
/** No policy can have this name. */
const RECOUNT = keyOf({ name: '(recount)' });

class FleetController {
  readonly #census: Census;
  readonly #updater: Updater;
  readonly #steps: StepRecorder;
  /** When each status was last written, and over which version. */
  readonly #written = new Map<string, { at: number; over?: string }>();
  #leadingSince = Date.now();

  constructor(private readonly parts: ControllerParts) {
    const { cluster, log, signal } = parts;
    // A reconcile counts too. Were that to queue another at once, none would end while pods keep coming.
    const recounted = new Set<string>();
    const recount = async (): Promise<void> => {
      await this.#census.refresh();
      for (const key of recounted) queue.add(key);
      recounted.clear();
    };
    const queue: WorkQueue = new WorkQueue(
      (key) => (key === RECOUNT ? recount() : this.#reconcile(key)),
      { task: 'reconcile a policy', log, signal },
    );
    this.#census = new Census(cluster, ({ object }) => {
      recounted.add(keyOf(object.metadata));
      queue.addAfter(RECOUNT, GATHER_MS);
    });
    this.#updater = new Updater({ ...parts, census: this.#census });
    this.#steps = new StepRecorder(parts, (key) => queue.addAfter(key, WRITE_INTERVAL_MS));
    cluster.on('change', () => queue.addAfter(RECOUNT, GATHER_MS));
    cluster.on('policy', (key) => queue.add(keyOf(key)));
    for (const { object } of cluster.policies()) queue.add(keyOf(object.metadata));
  }

  async #reconcile(key: string): Promise<ReconcileResult | void> {
    const { cluster } = this.parts;
    await cluster.synced();
    if (cluster.ageSeconds > MAX_AGE_SECONDS) {
      this.#leadingSince = Date.now();
      throw new Error('no contact with the API server');
    }
    const policy = cluster.policy(splitKey(key));
    if (!policy) return void this.#written.delete(key);
    const { object } = policy;
    const last = this.#written.get(key);
    // The watch has yet to bring our own write.
    if (last && last.over === object.metadata.resourceVersion) return;

    const writableAt = (last?.at ?? -Infinity) + WRITE_INTERVAL_MS;
    const waitMs = (): number => Math.max(writableAt - performance.now(), 0);
    if (hasOnlyCounts(object) && waitMs() > 0) return { requeueAfterMs: waitMs() };

    await this.#census.refresh();
    const decision = await this.#decide(policy);
    if (cluster.policy(object.metadata) !== policy) return;
    const status = statusWith(object, this.#census.countsOf(policy), decision?.status);
    const isChanged = !isDeepStrictEqual(status, object.status);
    const isPutOff = isChanged && waitMs() > 0 && !differsInSubstance(object.status, status);
    if (isChanged && !isPutOff && !(await this.#write(object, status))) return;

    for (const action of decision?.actions ?? []) void this.#updater.take(policy, action);
    return nextLook(status, isPutOff ? waitMs() : Infinity);
  }

  async #decide(policy: WatchedPolicy): Promise<Decision | undefined> {
    const { object, latest } = policy;
    const { rollout } = object.spec;
    if (!rollout) return undefined;
    const annotations = object.metadata.annotations ?? {};
    const seen = {
      title: latest.title,
      revision: latest.revision,
      spec: withoutRollout(object.spec),
      rollout,
      status: { ...object.status?.rollout, unrecorded: this.#steps.waiting(object) },
      isPaused: isPaused(object),
      request: annotations[KEYS.rolloutRequest]?.slice(0, 256),
      mayUpdate: this.parts.mayUpdate,
      hindranceOf: this.#updater.hindranceOf.bind(this.#updater),
      leadingSince: this.#leadingSince,
      now: Date.now(),
    };
    if (isSettled(seen)) return decide({ ...seen, workloads: [] });
    const workloads = await this.#census.observe(policy);
    const isOverQuota = this.#census.viewOf(latest.namespace ?? '')?.isOverQuota;
    const [problem] = isOverQuota ? [] : latest.compiled().problems;
    return decide({ ...seen, workloads, problem: problem && formatProblem(problem) });
  }

  /** Returns whether the policy was still as it was seen. Of two leaders, only one can succeed. */
  async #write({ kind, metadata, status: before }: Policy, status: PolicyStatus): Promise<boolean> {
    const { kube, signal } = this.parts;
    const patch = [
      { op: 'replace', path: '/metadata/resourceVersion', value: metadata.resourceVersion },
      { op: 'add', path: '/status', value: status },
    ];
    try {
      const path = `${pathOf(policyResource(kind), metadata)}/status`;
      const stored = await kube.patch<Policy>(path, 'json', patch, { timeoutMs: 5000, signal });
      const isNew = stored.metadata.resourceVersion !== metadata.resourceVersion;
      const over = isNew ? metadata.resourceVersion : undefined;
      this.#written.set(keyOf(metadata), { at: performance.now(), over });
    } catch (error) {
      if (hasCode(error, 404, 409)) return false;
      throw error;
    }
    const going = new Set(status.rollout?.updating?.map(idOf));
    this.#updater.forget(before?.rollout?.updating?.filter((each) => !going.has(idOf(each))) ?? []);
    return true;
  }
}

const hasOnlyCounts = ({ spec, status }: Policy): boolean => !spec.rollout && !status?.rollout;

/** A rollout also moves with the clock, and with changes that leave the counts as they are. */
function nextLook({ rollout }: PolicyStatus, atLatestMs: number): ReconcileResult | undefined {
  const { phase, updating } = rollout ?? {};
  const isWatchful = phase === 'AwaitingApproval' || phase === 'RolledBack';
  const isBusy = phase === 'Progressing' || (phase === 'RolledBack' && updating);
  const requeueAfterMs = Math.min(
    atLatestMs,
    isBusy ? BUSY_MS : isWatchful ? WATCHFUL_MS : Infinity,
  );
  return requeueAfterMs < Infinity ? { requeueAfterMs } : undefined;
}

/** Keeps each policy's counts true and takes its rollout forward, until the signal aborts. */
export function runFleetController(parts: ControllerParts): void {
  new FleetController(parts);
}
