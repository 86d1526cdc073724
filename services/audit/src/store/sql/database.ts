import type { Kysely, RawBuilder } from 'kysely';
import type { Tables } from './tables.ts';

export type Sql = Kysely<Tables>;
export type Fragment = RawBuilder<unknown>;

/** All that differs between SQLite and PostgreSQL. */
export interface Database {
  system: 'sqlite' | 'postgresql';
  /** Each kind of work has its own connections, so that no slow query holds up another kind. */
  writes: Sql;
  reads: Sql;
  counts: Sql;
  /** Reads of the whole trail, which have no time limit. */
  scans: Sql;
  /** Writes that have no time limit. */
  bulk: Sql;
  /** Inserts any number of rows, whose keys are all in the same order. */
  insert<Table extends keyof Tables>(
    into: Sql,
    table: Table,
    rows: Tables[Table][],
    onConflict?: string,
  ): Promise<void>;
  /** Starts what is best done beside a large write, and does not wait for it. */
  beforeLargeWrite?(): void;
  /** `column in (values)`, as the same SQL for any number of values, so that it is prepared once. */
  isAmong(column: string, values: (string | number)[]): RawBuilder<boolean>;
  /** `isAmong` for a text column of `entries`, in the form that uses its index. */
  seeks(column: string, values: string[]): RawBuilder<boolean>;
  /** `column in (query)`, where the query is run first, and may read an outer row. */
  isFoundBy(column: string, query: Fragment): RawBuilder<boolean>;
  /** Ends a query so that it gives the newest rows, and maybe more of the last one's time, with no sort. */
  newest(time: Fragment, seq: Fragment, count: number): Fragment;
  /** Rows of whole numbers, as a table to select from. */
  tableOf<Column extends string>(columns: Column[], rows: Record<Column, number>[]): Fragment;
  /** Aggregates rows into the text of one JSON list, which is read sooner than its values one by one. */
  asJson(table: string, columns: string[]): Fragment;
  /** Returns what stops the statement that a connection of `reads` or `counts` is running. */
  interrupterOf(connection: Sql): Promise<() => Promise<unknown>>;
  /** Lets a transaction wait for a client. */
  bePatient(transaction: Sql): Promise<unknown>;
}

export async function closeDatabase(database: Database): Promise<void> {
  const { reads, counts, scans, bulk, writes } = database;
  // One by one: SQLite's last connection folds the write-ahead log into the file, if it is alone.
  for (const connections of new Set([reads, counts, scans, bulk, writes]))
    await connections.destroy();
}
