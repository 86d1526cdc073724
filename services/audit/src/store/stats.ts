import { type RawBuilder, sql } from 'kysely';
import { QueryError, type Stats, type StatsField, type StatsQuery } from '@pillion/api';
import type { Database } from './database.ts';
import { type Scope, select } from './selection.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const INTERVALS = [MINUTE, 5 * MINUTE, 30 * MINUTE, 3 * HOUR, 12 * HOUR, DAY, 7 * DAY, 30 * DAY];
const USUAL_BUCKETS = 90;
const MOST_BUCKETS = 2000;
const GROUPS_IN_BUCKETS = 20;

const COLUMNS: Partial<Record<StatsField, RawBuilder<unknown>>> = {
  outcome: sql`r.outcome`,
  reason: sql`r.reason`,
  type: sql`r.type`,
  namespace: sql`r.namespace`,
  user: sql`r.requester`,
  workload: sql`r.namespace || '/' || r.workload_kind || '/' || r.workload`,
};

interface Group {
  value: string;
  count: number;
  first: number;
  last: number;
}

const iso = (time: number): string => new Date(time).toISOString();

/** One row of `time` and `value` for each thing to count. */
function occurrences(query: StatsQuery, scope: Scope): RawBuilder<unknown> {
  const { from, where } = select(query, scope, 'time');
  const column = COLUMNS[query.by];
  // The `|| ''` keeps a planner from walking the whole index of the field, for its order.
  if (column) return sql`(select r.time, ${column} || '' as value from ${from} where ${where}) o`;
  return sql`(select r.time, g.value || '' as value from ${from} cross join tags g
    where ${where} and g.seq = r.seq and g.field = ${query.by} and g.alias = 0) o`;
}

export async function readStats(
  { counts }: Database,
  query: StatsQuery,
  scope: Scope,
  now: number,
): Promise<Stats> {
  const counted = sql`${occurrences(query, scope)} where value is not null`;
  const { rows: found } = await sql<Group & { earliest: number; latest: number }>`
    select value, count(*) as count, min(time) as first, max(time) as last,
      min(min(time)) over () as earliest, max(max(time)) over () as latest
    from ${counted} group by 1 order by 2 desc, 1 limit ${query.limit + 1}`.execute(counts);
  const groups = found.slice(0, query.limit);

  const end = query.until ? query.until - 1 : Math.max(now, found[0]?.latest ?? 0);
  const start = query.since ?? found[0]?.earliest ?? end;
  const interval = intervalFor(end - start, query.interval);
  const buckets = new Map<number, { total: number; counts: [string, number][] }>();
  for (let index = Math.floor(start / interval); index <= end / interval; index++) {
    buckets.set(index, { total: 0, counts: [] });
  }

  if (groups.length > 0) {
    const named = sql.join(groups.slice(0, GROUPS_IN_BUCKETS).map(({ value }) => value));
    const { rows } = await sql<{ bucket: number; value: string | null; count: number }>`
      select time / ${sql.lit(interval)} as bucket,
        case when value in (${named}) then value end as value, count(*) as count
      from ${counted} group by 1, 2`.execute(counts);
    for (const { bucket: index, value, count } of rows) {
      const bucket = buckets.get(index);
      if (bucket) bucket.total += count;
      if (value !== null) bucket?.counts.push([value, count]);
    }
  }

  return {
    by: query.by,
    total: [...buckets.values()].reduce((sum, { total }) => sum + total, 0),
    groups: groups.map(({ value, count, first, last }) => {
      return { value, count, first: iso(first), last: iso(last) };
    }),
    truncated: found.length > groups.length,
    intervalSeconds: interval / 1000,
    buckets: [...buckets].map(([index, { total, counts }]) => {
      return { time: iso(index * interval), total, counts: Object.fromEntries(counts) };
    }),
  };
}

function intervalFor(span: number, wanted: number | undefined): number {
  if (wanted && span / wanted > MOST_BUCKETS) {
    throw new QueryError('interval', `gives more than ${MOST_BUCKETS} buckets: widen it`);
  }
  const narrowest = span / USUAL_BUCKETS;
  return wanted ?? INTERVALS.find((one) => one >= narrowest) ?? Math.ceil(narrowest / DAY) * DAY;
}
