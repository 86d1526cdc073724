import { type RawBuilder, sql } from 'kysely';
import type { RecordFilters } from '@pillion/api';
import type { LineupRow } from './database.ts';
import { termOf } from './lineup.ts';
import { imageKey, keyOf, podKey, readWorkload } from './spellings.ts';

type Fragment = RawBuilder<unknown>;

/** The namespaces whose records a caller may see. Only `all` includes those of cluster policies. */
export type Scope = 'all' | string[];

/** The parts of a query over the records `r` that match some filters. */
export interface Selection {
  from: Fragment;
  where: Fragment;
  /** The two columns by which the chosen index is ordered. */
  time: Fragment;
  seq: Fragment;
}

type Match = { column: string; values: string[] } | { term: number };

/** Nearly every record has these, so their indexes narrow nothing down. */
const USUAL = new Set<string | undefined>(['admission', 'injected', 'Injected']);

/** What the filters ask for, with what is likely to be rarest first. */
function matchesOf(filters: RecordFilters, scope: Scope): Match[] {
  const column = (name: string, text: string | undefined, spell = keyOf): Match[] =>
    text === undefined ? [] : [{ column: name, values: [spell(text)] }];
  const term = (name: LineupRow['field'], text: string | undefined, spell = keyOf): Match[] =>
    text === undefined ? [] : [{ term: termOf(name, spell(text)) }];
  const kinds = (usual: boolean): Match[] =>
    (['reason', 'type', 'outcome'] as const)
      .filter((name) => USUAL.has(filters[name]) === usual)
      .flatMap((name) => column(name, filters[name]));
  return [
    ...column('pod', filters.pod, podKey),
    ...column('workload', filters.workload, (text) => readWorkload(text).name),
    ...kinds(false),
    ...term('policyReason', filters.policyReason),
    ...column('namespace', filters.namespace),
    ...(scope === 'all' ? [] : [{ column: 'namespace', values: scope }]),
    ...term('revision', filters.revision),
    ...term('image', filters.image, imageKey),
    ...column('requester', filters.user),
    ...term('policy', filters.policy),
    ...kinds(true),
  ];
}

/** A test of one record, written so that no planner can choose an index for it. */
function check(match: Match): Fragment {
  if ('column' in match)
    return sql`r.${sql.ref(match.column)} || '' in (${sql.join(match.values)})`;
  return sql`(select 1 from lineups where id = r.lineup and term = ${match.term}) = 1`;
}

function seek(match: Match): Fragment {
  if ('column' in match) return sql`r.${sql.ref(match.column)} in (${sql.join(match.values)})`;
  return sql`p.term = ${match.term} and r.seq = p.seq`;
}

/**
 * By `time`, it walks the index of one filter and checks the others, so that a page costs the same
 * at any size and depth, in either database. By `arrival`, the caller must bound `seq`.
 */
export function select(filters: RecordFilters, scope: Scope, by: 'time' | 'arrival'): Selection {
  const matches = matchesOf(filters, scope);
  const leader = by === 'time' ? matches.shift() : undefined;
  const byTerm = leader && 'term' in leader;
  const time = byTerm ? sql`p.time` : sql`r.time`;
  const bounded = by === 'time' ? time : sql`r.time + 0`;
  const kinds = filters.workload && readWorkload(filters.workload).kinds;

  const conditions = [leader ? seek(leader) : sql`true`, ...matches.map(check)];
  if (kinds) conditions.push(sql`lower(r.workload_kind) in (${sql.join(kinds)})`);
  if (filters.since !== undefined) conditions.push(sql`${bounded} >= ${filters.since}`);
  if (filters.until !== undefined) conditions.push(sql`${bounded} < ${filters.until}`);
  return {
    // SQLite keeps the order of a cross join.
    from: byTerm ? sql`postings p cross join records r` : sql`records r`,
    where: sql.join(conditions, sql` and `),
    time,
    seq: byTerm ? sql`p.seq` : sql`r.seq`,
  };
}
