import type { Replica } from '@pillion/sandbox';
import type { TestSandbox } from '../../support/sandbox.ts';
import type { Trail } from '../../support/trail.ts';

/** What a suite is given. It is filled in before the suite's tests run. */
export interface Served {
  sandbox: TestSandbox;
  audit: Replica;
  trail: Trail;
}

/** For the suites that run on both databases. */
export interface Store extends Served {
  /** The `--database` of `audit`. */
  database: string;
  /** Makes another, empty one. */
  create(): Promise<string>;
  query(database: string, sql: string): Promise<Record<string, string>[]>;
  /** Returns what mends them. */
  breakWrites(database: string): Promise<() => Promise<void>>;
}
