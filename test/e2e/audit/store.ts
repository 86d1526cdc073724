import type { Replica } from '@pillion/sandbox';
import type { TestSandbox } from '../../support/sandbox.ts';
import type { Trail } from '../../support/trail.ts';

/** What the suites that run on both databases are given. It is filled in before their tests run. */
export interface Store {
  sandbox: TestSandbox;
  audit: Replica;
  trail: Trail;
  /** The `--database` of `audit`. */
  database: string;
  /** Makes another, empty one. */
  create(): Promise<string>;
  query(database: string, sql: string): Promise<Record<string, string>[]>;
  /** Returns what mends them. */
  breakWrites(database: string): Promise<() => Promise<void>>;
}
