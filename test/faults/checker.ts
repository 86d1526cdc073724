import { pathOf, PODS } from '@pillion/kube';
import type { Tenant } from '../support/tenant.ts';
import type { Rig } from './rig.ts';
import { REVISION_LABEL, SIDECAR, type Traffic } from './traffic.ts';

/** Each names the pods, or the changes, for which a promise was broken. */
export interface Violations {
  barePods: string[];
  podsWithoutOneRecord: string[];
  refusalsWithoutOneRecord: string[];
  repeatedChanges: string[];
}

export const NO_VIOLATIONS: Violations = {
  barePods: [],
  podsWithoutOneRecord: [],
  refusalsWithoutOneRecord: [],
  repeatedChanges: [],
};

function hasWholeSidecar({ metadata, spec }): boolean {
  const [sidecar] = spec.initContainers ?? [];
  return (
    sidecar?.restartPolicy === 'Always' &&
    sidecar.image === `${SIDECAR}:${metadata.labels?.[REVISION_LABEL]}`
  );
}

/** From the logs, which outlast the counters of a replica that is killed. */
function lostRefusals({ replicas }: Rig, namespace: string): Set<string> {
  const lines = replicas.admission.flatMap(
    (replica) => replica.log().match(/^.*"a refusal was lost".*$/gm) ?? [],
  );
  const records = lines.map((line) => JSON.parse(line).record);
  return new Set(
    records.filter((record) => record?.namespace === namespace).map(({ pod }) => pod.name),
  );
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return (key) => groups.get(key) ?? [];
}

/** Compares the audit trail with what the API server really stored, and with what clients saw. */
export async function check(rig: Rig, { name: namespace }: Tenant, traffic: Traffic) {
  const recordsOf = groupBy(
    await rig.trail.all({ namespace, type: 'admission' }),
    ({ pod }) => pod.name,
  );
  const violations: Violations = structuredClone(NO_VIOLATIONS);
  let pods = 0;
  for await (const { items } of rig.sandbox.kube.pages(pathOf(PODS, { namespace }))) {
    for (const pod of items) {
      const { name, uid } = pod.metadata;
      const [record, extra] = recordsOf(name);
      if (!hasWholeSidecar(pod)) violations.barePods.push(name);
      if (extra || record?.id !== uid || record.outcome !== 'injected')
        violations.podsWithoutOneRecord.push(name);
      pods++;
    }
  }

  const lost = lostRefusals(rig, namespace);
  const refusals = traffic.attempts.filter(({ reason }) => reason);
  for (const { name, reason } of refusals) {
    const [record, extra] = recordsOf(name);
    if (extra || !(record?.reason === reason || lost.has(name)))
      violations.refusalsWithoutOneRecord.push(name);
  }

  const changes = await rig.trail.all({ namespace, type: 'policy' });
  const describe = ({ reason, policy }) => `${reason} ${policy.revision}`;
  const alike = groupBy(changes, describe);
  violations.repeatedChanges = changes.map(describe).filter((change) => alike(change).length > 1);

  const failedCalls = traffic.attempts.filter(({ error, reason }) => error && !reason).length;
  return {
    violations,
    totals: {
      pods,
      refusals: refusals.length,
      lostToFullSpool: lost.size,
      failedCalls,
      edits: traffic.edits,
    },
  };
}
