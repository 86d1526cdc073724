import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { closeDatabase } from '../../../services/audit/src/store/database.ts';
import { entryOf } from '../../../services/audit/src/store/entry.ts';
import { migrate } from '../../../services/audit/src/store/migrations.ts';
import { openPostgres } from '../../../services/audit/src/store/postgres.ts';
import { deleteBefore, storeEntries } from '../../../services/audit/src/store/writer.ts';
import { type Postgres, queryPostgres, startPostgres } from '../../support/postgres.ts';
import { admission, ago } from '../../support/records.ts';
import { useSandbox } from '../../support/sandbox.ts';
import { Trail } from '../../support/trail.ts';
import { testAccess } from './access.ts';
import { testDurability, testPostgresFaults } from './durability.ts';
import { testQueries } from './queries.ts';
import type { Store } from './store.ts';
import { testWrites } from './writes.ts';

const sandbox = useSandbox({ parts: ['controlPlane', 'nats'] });
let postgres: Postgres;
let files = 0;

beforeAll(async () => {
  postgres = await startPostgres(sandbox);
}, 600_000);

const STORES = {
  SQLite: {
    create: async () => sandbox.site.path(`trail-${++files}.db`),
    async query(database: string, sql: string) {
      const connection = new Sqlite(database);
      const statement = connection.prepare(sql);
      const rows = statement.reader ? statement.all() : (statement.run(), []);
      connection.close();
      return rows;
    },
    async breakWrites(database: string) {
      const connection = new Sqlite(database).exec('begin immediate');
      return async () => void connection.close();
    },
  },
  PostgreSQL: {
    create: () => postgres.createDatabase(),
    query: queryPostgres,
    async breakWrites() {
      await postgres.kill();
      return () => postgres.start();
    },
  },
};

describe.each(['SQLite', 'PostgreSQL'] as const)('the audit trail on %s', (name) => {
  const store = { sandbox, ...STORES[name] } as Store;

  beforeAll(async () => {
    store.database = await store.create();
    store.audit = await sandbox.addReplica('audit', { flags: { database: store.database } });
    store.trail = new Trail(sandbox);
    store.trail.replica = store.audit.name;
  });
  afterAll(() => Promise.all([store.audit.stop(), store.trail.close()]));

  describe('queries', () => testQueries(store));
  describe('writes', () => testWrites(store));
  describe('access', () => testAccess(store));
  describe('nothing is lost', () => testDurability(store));
  if (name === 'PostgreSQL') describe('replicas', () => testPostgresFaults(store, () => postgres));
});

// SQLite keeps a prepared statement for each text, in memory that V8 does not count.
test('the writer uses the same statements for a batch of any size', async () => {
  const database = openPostgres(await postgres.createDatabase());
  await migrate(database);
  const statementsFor = async (length: number) => {
    const texts = [];
    const writes = database.writes.withPlugin({
      transformQuery({ node, queryId }) {
        texts.push(database.writes.getExecutor().compileQuery(node, queryId).sql);
        return node;
      },
      transformResult: async ({ result }) => result,
    });
    const entries = Array.from({ length }, () => entryOf(admission({ time: ago(1000) })));
    await storeEntries({ ...database, writes }, entries);
    expect(await deleteBefore({ ...database, writes }, Date.now(), 100)).toBe(length);
    return texts;
  };
  const forOne = await statementsFor(1);
  expect(forOne).toContainEqual(expect.stringContaining('delete from "records"'));
  expect(await statementsFor(7)).toEqual(forOne);
  await closeDatabase(database);
});
