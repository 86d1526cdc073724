import type { Socket } from 'node:net';
import { CompiledQuery, Kysely, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import type { Database, Sql } from './database.ts';

const SESSION = [
  // A frozen replica must not keep the lock that writers share.
  "idle_in_transaction_session_timeout = '5s'",
  // Each query is written for one index, and must use it even while statistics are stale.
  'enable_bitmapscan = off',
  'enable_seqscan = off',
  'jit = off',
  // Counts sort in memory, and so still work when the disk has no room for temporary files.
  "work_mem = '32MB'",
];

/** A count joins a few ranges to an index, in the order written. The planner would scan it whole. */
const COUNTING = [
  'join_collapse_limit = 1',
  'enable_hashjoin = off',
  'enable_mergejoin = off',
  'max_parallel_workers_per_gather = 0',
];

// Times, counts and sequence numbers are all far below 2^53.
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/** A `timeoutMs` of 0 lets a statement take any time. */
function connect(url: string, connections: number, timeoutMs: number, more: string[] = []): Sql {
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'pillion-audit',
    max: connections,
    types,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    connectionTimeoutMillis: 10_000,
    allowExitOnIdle: true,
  });
  // A lost connection also fails the query that is using it, or the next one.
  pool.on('error', () => undefined);
  pool.on('connect', (client) => client.on('error', () => undefined));
  // A server that has gone silent, unlike a slow one, does not enforce its own timeout.
  pool.on('acquire', (client) => socketOf(client).setTimeout(timeoutMs && timeoutMs + 2000));
  pool.on('release', (_error, client) => socketOf(client).setTimeout(0));
  pool.on('connect', (client) => {
    const socket = socketOf(client);
    socket.on('timeout', () => socket.destroy(new Error('PostgreSQL does not answer')));
  });
  const settings = [...SESSION, ...more, `statement_timeout = ${timeoutMs}`].map(
    (one) => `set ${one};`,
  );
  return new Kysely({
    dialect: new PostgresDialect({
      pool,
      onCreateConnection: async (connection) => {
        await connection.executeQuery(CompiledQuery.raw(settings.join('')));
      },
    }),
  });
}

function socketOf(client: pg.PoolClient): Socket {
  return (client as unknown as pg.Client).connection.stream as Socket;
}

const isAmong: Database['isAmong'] = (column, values) => sql`${sql.ref(column)} = any(${values})`;

export function openPostgres(url: string): Database {
  // A connection of its own, since all the others may be busy with what is to be cancelled.
  const cancels = connect(url, 1, 5000);
  return {
    system: 'postgresql',
    writes: connect(url, 1, 15_000),
    reads: connect(url, 6, 65_000),
    counts: connect(url, 2, 65_000, COUNTING),
    scans: connect(url, 2, 0),
    bulk: connect(url, 1, 0),
    async insert(into, table, rows, onConflict = '') {
      if (rows.length === 0) return;
      const source = sql`json_populate_recordset(null::${sql.table(table)}, ${JSON.stringify(rows)})`;
      await sql`insert into ${sql.table(table)} select * from ${source} ${sql.raw(onConflict)}`.execute(
        into,
      );
    },
    isAmong,
    seeks(column, values) {
      if (column.endsWith('namespace')) return sql`${sql.ref(column)} in (${sql.join(values)})`;
      // Only a single key keeps the order of an index.
      const hashes =
        values.length === 1
          ? sql`hashtext(${values[0]})`
          : sql`any(array(select hashtext(value) from unnest(${values}::text[]) value))`;
      return sql`hashtext(${sql.ref(column)}) = ${hashes} and ${isAmong(column, values)}`;
    },
    isFoundBy: (column, query) => sql`${sql.ref(column)} = any(array(${query}))`,
    // No index has `seq`. To order by it too, the planner may read and sort every row that matches.
    newest: (time, _seq, count) =>
      sql`order by ${time} desc fetch first ${sql.lit(count)} rows with ties`,
    tableOf(columns, rows) {
      const lists = columns.map((name) => sql`${rows.map((row) => row[name])}::bigint[]`);
      return sql`(select * from unnest(${sql.join(lists)}) list(${sql.raw(columns.join())}))`;
    },
    asJson: (table) => sql`coalesce(json_agg(${sql.table(table)}), '[]')::text`,
    async interrupterOf(connection) {
      const { rows } = await sql<{ id: number }>`select pg_backend_pid() as id`.execute(connection);
      return () => sql`select pg_cancel_backend(${rows[0]?.id})`.execute(cancels);
    },
    bePatient: (transaction) =>
      sql`set local idle_in_transaction_session_timeout = '90s'`.execute(transaction),
  };
}
