import type { PolicyReply } from '@pillion/bus';
import { type Clash, type CompiledPolicy, findClash } from '@pillion/engine';
import { type Catalog, CLUSTER } from './catalog.ts';

export interface Conflict extends Clash {
  other: CompiledPolicy;
}

const MOST_WARNINGS = 5;

/** The policies that this one clashes with, in the same order on every replica. */
export function conflictsOf(catalog: Catalog, policy: CompiledPolicy): Conflict[] {
  const { namespace, name, kind } = policy;
  const neighbours = namespace
    ? catalog.policiesIn(namespace)
    : catalog.policiesOf('SidecarPolicy');
  const sortKey = ({ other }: Conflict): string => `${other.kind}/${other.namespace}/${other.name}`;
  const conflicts: Conflict[] = [];
  for (const other of [...catalog.policiesIn(CLUSTER), ...neighbours]) {
    if (other.kind === kind && other.name === name) continue;
    const clash = findClash(policy, other, (each) => catalog.namespace(each)?.labels);
    if (clash) conflicts.push({ ...clash, other });
  }
  return conflicts.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}

/** Whether a conflict counts against this policy. A tenant's never counts against the cluster's. */
export function blocks(policy: CompiledPolicy, { certain, other }: Conflict): boolean {
  return certain && (policy.kind === 'SidecarPolicy' || other.kind === 'ClusterSidecarPolicy');
}

export function describeConflict(
  policy: CompiledPolicy,
  { what, certain, other }: Conflict,
): string {
  const where =
    other.namespace && !policy.namespace ? ` in the namespace "${other.namespace}"` : '';
  const loser = policy.namespace ? 'this policy' : 'that policy';
  const effect = policy.kind === other.kind ? 'is refused' : `goes without ${loser}`;
  const pod = certain ? 'a pod that both select' : 'if both apply to a pod, it';
  return `${other.title}${where} also defines ${what}, and ${pod} ${effect}; rename it in one, or narrow a selector`;
}

/** Judges a policy that is about to be stored. */
export function check(catalog: Catalog, policy: CompiledPolicy): PolicyReply<'check'> {
  const conflicts = conflictsOf(catalog, policy);
  const blocker = conflicts.find((conflict) => blocks(policy, conflict));
  if (blocker) return { conflict: describeConflict(policy, blocker), warnings: [] };
  return {
    warnings: conflicts.slice(0, MOST_WARNINGS).map((each) => describeConflict(policy, each)),
  };
}
