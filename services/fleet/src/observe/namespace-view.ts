// One namespace's workloads and policies, at one moment.
import type { PodCounts } from '@pillion/api';
import { addUsage, isOptedIn, limitPassed, NO_USAGE, type Steps } from '@pillion/engine';
import {
  type Goal,
  type IntendedNamespace,
  type ObservedWorkload,
  type Standing,
  UPDATES_DISABLED,
  whyOffLimits,
  whyThereIsNoRolling,
} from '@pillion/fleet';
import type { Cluster } from './cluster.ts';
import type { Specimen } from './specimens.ts';
import {
  type ControllerSummary,
  type PodSummary,
  type Revision,
  revisionFor,
  type WatchedPolicy,
} from './summaries.ts';
import { RevisionSet, type Verdict, type Verdicts } from './verdicts.ts';

interface Workload {
  kind: string;
  name: string;
  controller?: ControllerSummary;
  pods: PodSummary[];
}

export const noPods = (): PodCounts => ({ current: 0, stale: 0, missing: 0, failing: 0 });

const COUNTED_AS = {
  current: 'current',
  missing: 'missing',
  stale: 'stale',
  images: 'stale',
  obsolete: 'stale',
} as const;

function standingIn({ states }: Verdict, title: string): Standing {
  const state = states[title] ?? 'current';
  return state === 'current' || state === 'images' ? state : 'differs';
}

export class NamespaceView {
  readonly #workloads = new Map<string, Workload>();
  readonly #served: Revision[];
  readonly #sets = new Map<string, RevisionSet>();
  /** Its pods are refused whatever its policies say, so none of them is compiled. */
  readonly isOverQuota: boolean;

  constructor(
    readonly namespace: IntendedNamespace,
    private readonly cluster: Cluster,
    private readonly verdicts: Verdicts,
  ) {
    this.#served = cluster.policies(namespace.name).map((each) => revisionFor(namespace, each));
    const own = this.#served.filter((each) => each.namespace);
    this.isOverQuota = Boolean(
      limitPassed(own.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE)),
    );
    for (const controller of cluster.controllersIn(namespace.name)) {
      this.#workload(controller).controller = controller;
    }
    for (const pod of cluster.pods.store.list(namespace.name)) {
      if (pod) this.#workload(pod.specimen.workload).pods.push(pod);
    }
  }

  /** How the pods compare with what is served, by each policy's title. */
  *count(): Steps<Map<string, PodCounts>> {
    const counts = new Map<string, PodCounts>();
    const add = (title: string, state: keyof PodCounts): void => {
      const own = counts.get(title) ?? noPods();
      counts.set(title, own);
      own[state]++;
    };
    const served = new RevisionSet(this.#served, this.namespace);
    for (const { pods, controller } of this.#workloads.values()) {
      for (const { specimen, troubles } of pods) {
        const { states } = this.#judge(specimen, served, controller);
        for (const [title, state] of Object.entries(states)) add(title, COUNTED_AS[state]);
        if (troubles.length > 0) {
          const failing = troubles.flatMap(({ stuck, policy }) => (stuck ? policy : []));
          for (const title of new Set(failing)) add(title, 'failing');
        }
        yield;
      }
    }
    return counts;
  }

  /** What is served here, with this policy's revision for a goal in place of its own. */
  setFor({ latest, hold }: WatchedPolicy, goal: Goal): RevisionSet {
    const revision = goal === 'spec' ? latest : hold?.stable;
    const key = `${latest.title} ${revision?.revision}`;
    const others = (): Revision[] => this.#served.filter(({ title }) => title !== latest.title);
    const set =
      this.#sets.get(key) ?? new RevisionSet(others().concat(revision ?? []), this.namespace);
    this.#sets.set(key, set);
    return set;
  }

  /** The workloads, as a policy's rollout sees them. */
  *observe(policy: WatchedPolicy, stage: number): Steps<ObservedWorkload[]> {
    const { title } = policy.latest;
    const sets = { spec: this.setFor(policy, 'spec'), stable: this.setFor(policy, 'stable') };
    const optedOut = isOptedIn(this.namespace) ? undefined : 'its namespace has not opted in';
    const offLimits = whyOffLimits(this.namespace) ?? optedOut;
    const observed: ObservedWorkload[] = [];
    for (const { kind, name, controller, pods } of this.#workloads.values()) {
      const isDisabled =
        controller?.disablesUpdates ?? pods.some((pod) => pod.specimen.disablesUpdates);
      const workload: ObservedWorkload = {
        namespace: this.namespace.name,
        kind,
        name,
        stage,
        controller,
        pods: [],
        refusal: {},
        offLimits: offLimits ?? (isDisabled ? UPDATES_DISABLED : undefined),
        cannotRestart: controller ? controller.cannotRestart : whyThereIsNoRolling(kind),
        otherChanges: [],
      };
      for (const { specimen, ...pod } of pods) {
        const spec = this.#judge(specimen, sets.spec, controller);
        const stable = this.#judge(specimen, sets.stable, controller);
        workload.refusal.spec ??= spec.refusal;
        workload.refusal.stable ??= stable.refusal;
        for (const [other, state] of Object.entries(spec.states)) {
          const isNews =
            other !== title && state !== 'current' && !workload.otherChanges.includes(other);
          if (isNews) workload.otherChanges.push(other);
        }
        workload.pods.push({
          ...pod,
          restartedAt: specimen.restartedAt,
          revision: specimen.injections.find((each) => each.title === title)?.revision,
          standing: { spec: standingIn(spec, title), stable: standingIn(stable, title) },
        });
        yield;
      }
      workload.pods.sort((a, b) => (a.name < b.name ? -1 : 1));
      observed.push(workload);
    }
    return observed.sort((a, b) => (a.name + a.kind < b.name + b.kind ? -1 : 1));
  }

  #workload({ kind, name }: { kind: string; name: string }): Workload {
    const key = `${kind}/${name}`;
    let workload = this.#workloads.get(key);
    if (!workload) this.#workloads.set(key, (workload = { kind, name, pods: [] }));
    return workload;
  }

  #judge(specimen: Specimen, policies: RevisionSet, controller?: ControllerSummary): Verdict {
    const { namespace } = this;
    if (this.isOverQuota) {
      const states = Object.fromEntries(
        specimen.injections.map(({ title }) => [title, 'stale' as const]),
      );
      return { refusal: 'PolicyInvalid: its namespace is past its quota of policies', states };
    }
    const serviceAccount = this.cluster.account(namespace.name, specimen.account);
    return this.verdicts.of(specimen, policies, {
      namespace,
      serviceAccount,
      template: controller?.template,
    });
  }
}
