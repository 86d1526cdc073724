import { sql } from 'kysely';
import type { Database, Sql, UnreadableRow } from './database.ts';
import { type Entry, supersedes } from './entry.ts';
import { lineupRows } from './lineup.ts';

const EXTEND_LINEUP =
  'on conflict (id, term) do update set until = excluded.until where lineups.until < excluded.until';

/** Stores entries in one transaction, one row for each id, and returns those that were news. */
export async function storeEntries(database: Database, entries: Entry[]): Promise<Entry[]> {
  const byId = new Map<string, Entry>();
  for (const entry of entries) {
    const other = byId.get(entry.row.id);
    if (!other || supersedes(entry.row, other.row)) byId.set(entry.row.id, entry);
  }
  if (byId.size === 0) return [];

  return database.writes.transaction().execute(async (transaction) => {
    const before = await reserve(transaction, byId.size);
    const stored = await transaction
      .selectFrom('records')
      .select(['seq', 'id', 'time', 'outcome'])
      .where(database.isAmong('id', [...byId.keys()]))
      .execute();
    const superseded: number[] = [];
    for (const row of stored) {
      const entry = byId.get(row.id);
      if (entry && supersedes(entry.row, row)) superseded.push(row.seq);
      else byId.delete(row.id);
    }
    await remove(database, transaction, superseded);

    const news = [...byId.values()];
    const rows = news.map(({ row }, index) => Object.assign(row, { seq: before + index + 1 }));
    await database.insert(transaction, 'records', rows);
    await database.insert(transaction, 'lineups', lineupRows(news), EXTEND_LINEUP);
    await sql`insert into postings
      select l.term, r.time, r.seq from records r cross join lineups l
      where r.seq > ${before} and l.id = r.lineup`.execute(transaction);
    return news;
  });
}

/** Returns whether the message is new. */
export async function setAside({ writes }: Database, row: UnreadableRow): Promise<boolean> {
  const insert = writes.insertInto('unreadable').values(row);
  const added = await insert
    .onConflict((conflict) => conflict.doNothing())
    .returning('id')
    .execute();
  return added.length > 0;
}

/** Deletes some of the oldest records before a time, and returns how many. */
export function deleteBefore(database: Database, time: number, limit: number): Promise<number> {
  return database.writes.transaction().execute(async (transaction) => {
    await reserve(transaction, 0);
    await transaction.deleteFrom('unreadable').where('time', '<', time).execute();
    const old = transaction.selectFrom('records').select('seq').where('time', '<', time);
    const rows = await old.orderBy('time').limit(limit).execute();
    await remove(
      database,
      transaction,
      rows.map(({ seq }) => seq),
    );
    if (rows.length < limit)
      await transaction.deleteFrom('lineups').where('until', '<', time).execute();
    return rows.length;
  });
}

/**
 * Takes sequence numbers, and returns the one before them. The row's lock makes replicas write in
 * turn, so numbers are committed in order, and the live feed can skip none.
 */
async function reserve(transaction: Sql, count: number): Promise<number> {
  const { last } = await transaction
    .updateTable('arrivals')
    .set((row) => ({ last: row('last', '+', count) }))
    .returning('last')
    .executeTakeFirstOrThrow();
  return last - count;
}

async function remove(database: Database, transaction: Sql, seqs: number[]): Promise<void> {
  if (seqs.length === 0) return;
  await sql`delete from postings where (term, time, seq) in (
    select l.term, r.time, r.seq from records r cross join lineups l
    where ${database.isAmong('r.seq', seqs)} and l.id = r.lineup)`.execute(transaction);
  await transaction.deleteFrom('records').where(database.isAmong('seq', seqs)).execute();
}
