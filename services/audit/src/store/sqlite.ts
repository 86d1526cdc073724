import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  sql,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely';
import PQueue from 'p-queue';
import { bundled } from '../bundled.ts';
import type { Database, Sql } from './database.ts';
import type { Answer, Statement, ThreadSettings } from './sqlite-thread.ts';

/** Past this many waiting queries, the next fails at once. */
const LONGEST_QUEUE = 256;

/** A Kysely driver for one connection in a thread of its own, which callers take in turn. */
class ThreadDriver implements Driver, DatabaseConnection {
  readonly #thread: Worker;
  readonly #turns = new PQueue({ concurrency: 1 });
  #endTurn: (() => void) | undefined;

  constructor(thread: Worker) {
    this.#thread = thread;
  }

  async init(): Promise<void> {}

  acquireConnection(): Promise<DatabaseConnection> {
    return new Promise((resolve, reject) => {
      if (this.#turns.size >= LONGEST_QUEUE) return reject(new Error('too many queries wait'));
      void this.#turns.add(
        () =>
          new Promise<void>((endTurn) => {
            this.#endTurn = endTurn;
            resolve(this);
          }),
      );
    });
  }

  releaseConnection(): Promise<void> {
    return Promise.resolve(this.#endTurn?.());
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    const parameterLists = Array.isArray(parameters[0])
      ? (parameters as unknown[][])
      : [parameters];
    this.#thread.postMessage({ sql, parameterLists } satisfies Statement);
    const [answer] = (await once(this.#thread, 'message')) as [Answer];
    if ('problem' in answer) throw new Error(answer.problem);
    return { rows: answer.rows as Row[] };
  }

  streamQuery(): never {
    throw new Error('results are paged, not streamed');
  }

  async beginTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('begin immediate'));
  }

  async commitTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('commit'));
  }

  async rollbackTransaction(): Promise<void> {
    await this.executeQuery(CompiledQuery.raw('rollback'));
  }

  async destroy(): Promise<void> {
    await this.#turns.onIdle();
    this.#thread.postMessage('close');
    await once(this.#thread, 'exit');
  }
}

async function connect(workerData: ThreadSettings): Promise<Sql> {
  const resourceLimits = { maxYoungGenerationSizeMb: 3, maxOldGenerationSizeMb: 64 };
  const thread = new Worker(bundled('sqlite-thread.js'), { workerData, resourceLimits });
  await once(thread, 'online');
  return new Kysely({
    dialect: {
      createDriver: () => new ThreadDriver(thread),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (sql) => new SqliteIntrospector(sql),
    },
  });
}

export async function openSqlite(path: string): Promise<Database> {
  return {
    system: 'sqlite',
    writes: await connect({ path, cacheMiB: 4 }),
    reads: await connect({ path, cacheMiB: 1 }),
    counts: await connect({ path, cacheMiB: 1 }),
    async insert(into, table, rows, onConflict = '') {
      if (!rows[0]) return;
      const columns = Object.keys(rows[0]);
      const text = `insert into ${table} (${columns.join()}) values (${columns.map(() => '?').join()})`;
      await into.executeQuery(CompiledQuery.raw(`${text} ${onConflict}`, rows.map(Object.values)));
    },
    isAmong: (column, values) =>
      sql`${sql.ref(column)} in (select value from json_each(${JSON.stringify(values)}))`,
  };
}
