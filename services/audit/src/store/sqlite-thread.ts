// The entry point of a worker thread. SQLite blocks its caller, so each connection has one.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import { LRUCache } from 'lru-cache';

export interface ThreadSettings {
  path: string;
  cacheMiB: number;
}

export interface Statement {
  sql: string;
  /** It runs once for each. */
  parameterLists: (readonly unknown[])[];
}

export type Answer = { rows: unknown[] } | { problem: string };

const { path, cacheMiB } = workerData as ThreadSettings;
// A statement's native memory is freed only when V8 gets round to it, so few are made.
const statements = new LRUCache<string, Sqlite.Statement>({ max: 32 });
let connection: Sqlite.Database | undefined;

function connect(): Sqlite.Database {
  mkdirSync(dirname(path), { recursive: true });
  const opened = new Sqlite(path);
  try {
    // A record is acknowledged after its commit, so the commit must be on the disk.
    opened.pragma('synchronous = full');
    opened.pragma(`cache_size = -${cacheMiB * 1024}`);
    // Batches touch the same index pages again and again: each is copied once a checkpoint.
    opened.pragma('wal_autocheckpoint = 16000');
    return opened;
  } catch (error) {
    opened.close();
    throw error;
  }
}

function run({ sql, parameterLists }: Statement): unknown[] {
  connection ??= connect();
  // Some failures, such as a full disk, have rolled back already.
  if (sql === 'rollback' && !connection.inTransaction) return [];
  const statement = statements.get(sql) ?? connection.prepare(sql);
  statements.set(sql, statement);
  if (statement.reader) return parameterLists.flatMap((parameters) => statement.all(parameters));
  for (const parameters of parameterLists) statement.run(parameters);
  return [];
}

parentPort?.on('message', (statement: Statement | 'close') => {
  if (statement === 'close') {
    connection?.close();
    return parentPort?.close();
  }
  try {
    parentPort?.postMessage({ rows: run(statement) } satisfies Answer);
  } catch (error) {
    parentPort?.postMessage({ problem: (error as Error).message } satisfies Answer);
  }
});
