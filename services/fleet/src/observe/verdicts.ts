// The engine's judgement of a specimen, kept for as long as all that it was made from stays the same.
import { hash } from 'node:crypto';
import {
  describePolicy,
  type NamespaceInfo,
  type Pod,
  type ServiceAccountInfo,
} from '@pillion/api';
import { compare, type Drift, imageUpdateOf, isInScope, PolicySet } from '@pillion/engine';
import { asNextPod } from '@pillion/fleet';
import { type Specimen, unpack } from './specimens.ts';
import type { Revision } from './summaries.ts';

export interface Verdict {
  /** What the next pod would meet. */
  refusal?: string;
  /** By the title of each policy that has, or would have, a part in the pod. */
  states: Record<string, Drift['state'] | 'current' | 'images'>;
}

/** Revisions in a namespace's scope. They are compiled only if a pod must be judged by them. */
export class RevisionSet {
  readonly id: string;
  readonly #members: Revision[];
  #set: PolicySet | undefined;

  constructor(revisions: Revision[], namespace: NamespaceInfo) {
    this.#members = revisions.filter((each) => isInScope(each, namespace));
    const names = this.#members.map(({ title, revision }) => title + revision);
    this.id = hash('sha256', names.sort().join(), 'base64');
  }

  get set(): PolicySet {
    return (this.#set ??= new PolicySet(this.#members.map((each) => each.compiled())));
  }
}

/** All but the policies that a verdict depends on. */
export interface Circumstances {
  namespace: NamespaceInfo;
  serviceAccount: ServiceAccountInfo | undefined;
  /** The JSON of its workload's next pod. */
  template: string | undefined;
}

function judge(
  specimen: Specimen,
  policies: PolicySet,
  { template, ...given }: Circumstances,
): Verdict {
  const request = { ...given, pod: unpack(specimen), policies };
  let found = compare(request);
  if (template && (!found.allowed || found.drifts.length > 0)) {
    found = compare(request, asNextPod(JSON.parse(template) as Pod, request.pod));
  }
  const states: Verdict['states'] = {};
  if (!found.allowed) {
    for (const { title } of specimen.injections) states[title] = 'stale';
    return { refusal: `${found.reason}: ${found.message}`, states };
  }
  for (const { policy } of found.steps) states[policy.title] = 'current';
  for (const drift of found.drifts) {
    const isImages = drift.state === 'stale' && imageUpdateOf(request, found, drift);
    states[describePolicy(drift.policy)] = isImages ? 'images' : drift.state;
  }
  return { states };
}

/** One pod that trips the engine must not stop the count of all others. */
function judgeSafely(specimen: Specimen, policies: RevisionSet, given: Circumstances): Verdict {
  try {
    return judge(specimen, policies.set, given);
  } catch {
    return {
      refusal: 'InternalError: it cannot be judged; `pillion explain` says more',
      states: {},
    };
  }
}

/** What is served, and the other side of a few rollouts at once. */
const KEPT_FOR_EACH = 8;

export class Verdicts {
  readonly #known = new WeakMap<Specimen, Circumstances & { byId: Map<string, Verdict> }>();

  of(specimen: Specimen, policies: RevisionSet, given: Circumstances): Verdict {
    let known = this.#known.get(specimen);
    const isValid =
      known?.namespace === given.namespace &&
      known.serviceAccount === given.serviceAccount &&
      known.template === given.template;
    if (!known || !isValid) this.#known.set(specimen, (known = { ...given, byId: new Map() }));
    const kept = known.byId.get(policies.id);
    if (kept && known.byId.size === 1) return kept;
    const verdict = kept ?? judgeSafely(specimen, policies, given);
    // The one that was used longest ago comes first.
    known.byId.delete(policies.id);
    known.byId.set(policies.id, verdict);
    const [oldest = ''] = known.byId.keys();
    if (known.byId.size > KEPT_FOR_EACH) known.byId.delete(oldest);
    return verdict;
  }
}
