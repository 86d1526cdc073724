import type { AuditRecord } from '@pillion/api';
import type { RecordRow } from './database.ts';
import { type Lineup, lineupOf } from './lineup.ts';
import { keyOf, podKey } from './spellings.ts';

/** A record as the tables hold it, until the write gives it a `seq`. */
export interface Entry {
  row: RecordRow;
  lineup: Lineup;
}

export type Standing = Pick<RecordRow, 'time' | 'outcome'>;

export function entryOf(record: AuditRecord): Entry {
  const admission = record.type === 'admission' ? record : undefined;
  const pod = admission?.pod.name || admission?.pod.generateName;
  const lineup = lineupOf(record);
  const row: RecordRow = {
    seq: 0,
    id: keyOf(record.id),
    time: Date.parse(record.time),
    type: record.type,
    namespace: record.namespace ? keyOf(record.namespace) : null,
    pod: pod ? podKey(pod) : null,
    workload: admission ? keyOf(admission.workload.name) : null,
    workload_kind: admission ? keyOf(admission.workload.kind) : null,
    outcome: admission?.outcome ?? null,
    reason: record.reason,
    requester: admission ? keyOf(admission.user) : null,
    lineup: lineup.id,
    body: JSON.stringify(record),
  };
  return { row, lineup };
}

/** Whether a record replaces one with the same id. The order of arrival makes no difference. */
export function supersedes(record: Standing, other: Standing): boolean {
  // A change that two replicas report is the same change.
  if (!record.outcome || !other.outcome) return false;
  // A pod whose acknowledgement came too late was refused after all.
  const refused = record.outcome === 'refused';
  if (refused !== (other.outcome === 'refused')) return refused;
  // The API server validates again, under another name, when a generated one is taken.
  return record.time > other.time;
}
