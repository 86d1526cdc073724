import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { Bus, RecordConsumer } from '@pillion/bus';
import { KubeClient } from '@pillion/kube';
import {
  listen,
  messageOf,
  pause,
  type Service,
  type Settings,
  SettingsError,
} from '@pillion/runtime';
import { authenticator } from './http/access.ts';
import { createQueryServer, type ServerParts } from './http/server.ts';
import { ingestInto } from './ingest.ts';
import { keepHeapSmall } from './heap.ts';
import { createMetrics } from './metrics.ts';
import { expireRecords } from './retention.ts';
import { isPostgres, settings } from './settings.ts';
import { closeDatabase, type Database } from './store/database.ts';
import { migrate, NewerDatabaseError } from './store/migrations.ts';

const RETRY_MS = 500;
/** A frozen database is not waited for: what was not acknowledged comes again. */
const STOP_WAIT_MS = 5000;

async function openDatabase(location: string): Promise<Database> {
  return isPostgres(location)
    ? (await import('./store/postgres.ts')).openPostgres(location)
    : (await import('./store/sqlite.ts')).openSqlite(location);
}

function readTls({ tlsCertFile, tlsKeyFile }: Settings<typeof settings>): ServerParts['tls'] {
  if (!tlsCertFile && !tlsKeyFile) return undefined;
  if (!tlsCertFile) throw new SettingsError([['tlsCertFile', 'is required with a key']]);
  if (!tlsKeyFile) throw new SettingsError([['tlsKeyFile', 'is required with a certificate']]);
  try {
    const pair = { cert: readFileSync(tlsCertFile), key: readFileSync(tlsKeyFile) };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new SettingsError([['tlsCertFile', `and its key cannot be used: ${messageOf(error)}`]]);
  }
}

export const service: Service<typeof settings> = {
  name: 'audit',
  summary: 'store records, and answer queries about them',
  settings,

  async start(given, { log, meter }) {
    const stopping = new AbortController();
    const { signal } = stopping;
    setMaxListeners(0, signal);
    const tls = readTls(given);
    const authenticate = authenticator(new KubeClient({ kubeconfig: given.kubeconfig }));
    const database = await openDatabase(given.database);
    keepHeapSmall();
    const bus = new Bus('audit', given, log);
    const consumer = new RecordConsumer(bus, log, signal);
    const metrics = createMetrics(meter, consumer);

    let unmigrated: string | undefined = 'the database is not migrated yet';
    async function store(): Promise<void> {
      while (unmigrated && !signal.aborted) {
        try {
          await migrate(database);
          unmigrated = undefined;
        } catch (error) {
          if (error instanceof NewerDatabaseError) throw error;
          const problem = `the database (--database) cannot be used: ${messageOf(error)}`;
          if (problem !== unmigrated) log.error(problem);
          unmigrated = problem;
          await pause(RETRY_MS, signal);
        }
      }
      await Promise.all([
        consumer.consume(ingestInto(database, metrics, log)),
        expireRecords(database, given.retentionDays, { metrics, log, signal }),
      ]);
    }

    const whyNotMigrated = (): string | undefined => unmigrated;
    const server = await createQueryServer({
      database,
      whyNotMigrated,
      authenticate,
      metrics,
      log,
      tls,
    });
    await listen(server, { host: given.host, port: given.port, portSetting: 'port' });
    const limits = { bytes: given.streamBytes, replicas: given.streamReplicas };
    const work = Promise.all([consumer.keepStreams(limits), store()]);

    return {
      whyNotReady: () => unmigrated ?? consumer.problem,
      async stop() {
        stopping.abort();
        server.close().closeAllConnections();
        const finished = work.then(() => closeDatabase(database));
        await Promise.race([finished, pause(STOP_WAIT_MS, new AbortController().signal)]);
        await bus.close();
      },
    };
  },
};
