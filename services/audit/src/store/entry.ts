import type { AuditRecord } from '@pillion/api';
import type { RecordRow, TagRow } from './database.ts';
import { exactImage, imageAliases, keyOf, podKey } from './spellings.ts';

type Tag = Pick<TagRow, 'field' | 'value' | 'alias'>;

/** A record as the tables hold it, until the write gives it a `seq`. */
export interface Entry {
  row: RecordRow;
  tags: Tag[];
}

export type Standing = Pick<RecordRow, 'time' | 'outcome'>;

export function entryOf(record: AuditRecord): Entry {
  const admission = record.type === 'admission' ? record : undefined;
  const pod = admission?.pod.name || admission?.pod.generateName;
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
    body: JSON.stringify(record),
  };
  return { row, tags: tagsOf(record) };
}

function tagsOf(record: AuditRecord): Tag[] {
  const tags = new Map<string, Tag>();
  const add = (field: Tag['field'], value: string, alias: Tag['alias'] = 0): void => {
    const key = `${field} ${value}`;
    if (!alias || !tags.has(key)) tags.set(key, { field, value, alias });
  };
  if (record.type === 'policy') {
    add('policy', keyOf(record.policy.name));
    add('revision', keyOf(record.policy.revision));
  }
  if (record.type !== 'admission') return [...tags.values()];

  for (const { name, revision, result, reason, containers = [] } of record.policies) {
    add('policy', keyOf(name));
    add('revision', keyOf(revision));
    if (result !== 'applied' && reason) add('policyReason', reason);
    if (result !== 'applied' || record.outcome === 'refused') continue;
    for (const { image } of containers) {
      add('image', exactImage(image));
      for (const alias of imageAliases(image)) add('image', alias, 1);
    }
  }
  return [...tags.values()];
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
