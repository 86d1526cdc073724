import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { AuditRecord } from '@pillion/api';
import type { LineupRow } from './database.ts';
import { exactImage, imageAliases, keyOf } from './spellings.ts';

type Field = LineupRow['field'];
type Fact = [field: Field, value: string];

/** The policies, revisions and images of a record. */
export interface Lineup {
  id: string;
  terms: Pick<LineupRow, 'term' | 'field' | 'value' | 'alias'>[];
}

const DAY_MS = 86_400_000;

const recent = new LRUCache<string, Lineup>({
  maxSize: 10_000,
  sizeCalculation: ({ terms }) => terms.length + 1,
});

/** 52 bits, which a number holds exactly. */
export function termOf(field: Field, value: string): number {
  return parseInt(hash('sha256', `${field} ${value}`).slice(0, 13), 16);
}

function factsOf(record: AuditRecord): Fact[] {
  if (record.type === 'namespace') return [];
  if (record.type === 'policy') {
    return [
      ['policy', record.policy.name],
      ['revision', record.policy.revision],
    ];
  }
  const facts: Fact[] = [];
  for (const { name, revision, result, reason, containers = [] } of record.policies) {
    facts.push(['policy', name], ['revision', revision]);
    if (result !== 'applied' && reason) facts.push(['policyReason', reason]);
    // No container of a refused pod ever ran.
    if (result !== 'applied' || record.outcome === 'refused') continue;
    for (const { image } of containers) facts.push(['image', image]);
  }
  return facts;
}

function termsOf(facts: Fact[]): Lineup['terms'] {
  const terms = new Map<number, Lineup['terms'][number]>();
  const add = (field: Field, value: string, alias: 0 | 1): void => {
    const term = termOf(field, value);
    if (!alias || !terms.has(term)) terms.set(term, { term, field, value, alias });
  };
  for (const [field, value] of facts) {
    add(field, field === 'image' ? exactImage(value) : keyOf(value), 0);
    if (field === 'image') for (const alias of imageAliases(value)) add(field, alias, 1);
  }
  return [...terms.values()];
}

export function lineupOf(record: AuditRecord): Lineup {
  const facts = factsOf(record);
  const id = hash('sha256', JSON.stringify(facts), 'base64url').slice(0, 22);
  const lineup = recent.get(id) ?? { id, terms: termsOf(facts) };
  recent.set(id, lineup);
  return lineup;
}

/** The rows of each lineup that these records have. `until` moves once a day, to spare updates. */
export function lineupRows(records: { lineup: Lineup; row: { time: number } }[]): LineupRow[] {
  const oldestFirst = records.toSorted((a, b) => a.row.time - b.row.time);
  const latest = new Map(oldestFirst.map((record) => [record.lineup.id, record]));
  return [...latest.values()].flatMap(({ lineup: { id, terms }, row }) => {
    const until = Math.ceil(row.time / DAY_MS) * DAY_MS;
    return terms.map((term) => ({ id, ...term, until }));
  });
}
