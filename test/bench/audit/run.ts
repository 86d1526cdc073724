// npm run bench -- audit [sqlite|postgresql|DATABASE] [RECORDS]
// A DATABASE is a file that ends in .db, or a URL. It is kept, so a second run need not fill it.
import { statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { querySqlite } from '../../support/sqlite.ts';
import { queryPostgres, startPostgres } from '../../support/postgres.ts';
import { TestSandbox } from '../../support/test-sandbox.ts';
import { Trail } from '../../support/trail.ts';
import { millisecondsOf, peakMegabytes, printTable } from '../measure.ts';
import { DAY_MS, STEP_MS, timeOf } from './fleet.ts';
import { BENCH_KEY, importRecords, publishRecords, publishReports } from './load.ts';
import {
  behindAbandonedQueries,
  besideSlowQuery,
  deepPages,
  firstPages,
  runningPages,
  stats,
  verifyRate,
} from './queries.ts';

const STORES = ['sqlite', 'postgresql'];
const SIZES = [100_000, 10_000_000];
/** The last records always come through NATS, and are timed. */
const STEP = 100_000;
const PER_DAY = Math.floor(DAY_MS / STEP_MS);
const PATIENCE_MS = 600_000;

type Figures = Record<string, string | number>;

const query = (database: string, sql: string) =>
  (URL.canParse(database) ? queryPostgres : querySqlite)(database, sql);

/** A run is long, so figures are shown as they come. */
const report = (figures: Figures) => console.error(figures);

async function bytesOf(database: string): Promise<number> {
  if (!URL.canParse(database)) return statSync(database).size;
  const [{ bytes }] = await query(database, 'select pg_database_size(current_database()) as bytes');
  return Number(bytes);
}

async function untilRolledUp(database: string): Promise<void> {
  const stale = `select 1 from stale_rollups where start + width < ${Date.now()} limit 1`;
  while ((await query(database, stale)).length > 0) await setTimeout(1000);
}

async function measure(
  sandbox: TestSandbox,
  trail: Trail,
  database: string,
  size: number,
): Promise<Figures> {
  const audit = sandbox.service('audit');
  /** It all waits in the stream first, so that the publisher takes none of the two cores. */
  async function drain(publish: () => Promise<number>) {
    await audit.stop();
    const count = await publish();
    const [messages, bytes] = [await trail.backlog(), await trail.backlog('bytes')];
    await audit.start();
    const left = (count * (await trail.backlog())) / messages;
    const draining = millisecondsOf(() => trail.untilDrained(PATIENCE_MS));
    const megabytes = await peakMegabytes(audit.pid!, draining);
    return { rate: Math.round(left / ((await draining) / 1000)), megabytes, bytes };
  }
  const records = await drain(() => publishRecords(trail, size - STEP, size).then(() => STEP));
  const reports = await drain(() =>
    publishReports(trail, size - STEP, size, Date.parse(timeOf(size))),
  );
  await untilRolledUp(database);
  const stored: Figures = {
    'Records stored and sealed a second': records.rate,
    "Pods' states stored and sealed a second": reports.rate,
    'Memory of the service meanwhile, MB': Math.max(records.megabytes, reports.megabytes),
    'Bytes a record in the stream': Math.round(records.bytes / STEP),
    'Bytes a record in the database': Math.round((await bytesOf(database)) / size),
  };
  report(stored);
  const queried: Figures = {
    'First page, slowest filter, p95 ms': await firstPages(trail),
    'Deep page, slowest filter, p95 ms': await deepPages(trail),
    'Page of running pods, p95 ms': await runningPages(trail, size),
    "A day's stats by outcome, median ms": await stats(trail, size, PER_DAY, ['outcome']),
    "A day's stats, slowest field, median ms": await stats(trail, size, PER_DAY),
    "The whole trail's by outcome, median ms": await stats(trail, size, size, ['outcome']),
    "The whole trail's, slowest field, median ms": await stats(trail, size, size),
  };
  report(queried);
  const figures: Figures = {
    ...stored,
    ...queried,
    'A slow count / slowest health check / slowest store, ms': await besideSlowQuery(
      trail,
      size,
      audit.healthUrl,
    ),
    "A small count behind another user's twenty abandoned ones, ms": await behindAbandonedQueries(
      trail,
      size,
    ),
  };
  report(figures);
  const verifying = verifyRate(trail);
  const early = Promise.race([verifying, setTimeout(20_000, undefined, { ref: false })]);
  const peaks = await Promise.all(
    [early, verifying].map((each) => peakMegabytes(audit.pid!, each)),
  );
  figures['Memory of the service while verifying, MB: first 20 s, all'] = peaks.join(', ');
  figures['Records verified a second'] = await verifying;
  return figures;
}

async function measureStore(store: string, size: number): Promise<Figures> {
  const sandbox = new TestSandbox({ parts: ['controlPlane', 'nats'] });
  await sandbox.start();
  const trail = new Trail(sandbox);
  try {
    let database = store;
    if (store === 'sqlite') database = sandbox.workspace.path('bench.db');
    if (store === 'postgresql') database = (await startPostgres(sandbox)).url;
    sandbox.workspace.write('audit.key', BENCH_KEY);
    await sandbox.addReplica('audit', { flags: { database, 'retention-days': 0 } });

    const { body } = await trail.get('/v1/records', { until: '2026-06-01', limit: 1 });
    const last = body.items[0] && Date.parse(body.items[0].time) - Date.parse(timeOf(0));
    const stored = last ? Math.round(last / STEP_MS) + 1 : size - STEP;
    if (!last && stored > 0)
      await importRecords(trail, stored, sandbox.workspace.path('import.jsonl'));
    await untilRolledUp(database);
    process.stderr.write(`measuring at ${(stored + STEP).toLocaleString('en')} records\n`);
    return await measure(sandbox, trail, database, stored + STEP);
  } finally {
    await trail.close();
    await sandbox.dispose();
  }
}

export async function run(args: string[]): Promise<void> {
  const stores = args.filter((arg) => STORES.includes(arg) || /\.db$|^postgres(ql)?:/.test(arg));
  const sizes = args.map(Number).filter((size) => size > 0 && size <= 1.5e7 && size % STEP === 0);
  if (stores.length + sizes.length < args.length)
    throw new Error(
      `give ${STORES.join(', ')} or a database, and a multiple of ${STEP} up to 15 million`,
    );
  for (const store of stores.length > 0 ? stores : STORES) {
    const columns = new Map<string, Figures>();
    for (const size of sizes.length > 0 ? sizes : SIZES)
      columns.set(size.toLocaleString('en'), await measureStore(store, size));
    const figures = [...columns.values()];
    printTable([
      [store.replace(/:.*/, ''), ...columns.keys()],
      ...Object.keys(figures[0]).map((name) => [name, ...figures.map((each) => each[name])]),
    ]);
    console.log();
  }
}
