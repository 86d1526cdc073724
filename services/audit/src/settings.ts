import { busSettings } from '@pillion/bus';
import { serviceSettings, setting } from '@pillion/runtime';

const MiB = 1024 * 1024;

export const isPostgres = (database: string): boolean => /^postgres(ql)?:\/\//i.test(database);

export const settings = {
  ...serviceSettings,
  ...busSettings,
  port: setting.port().default(8080).describe('port for queries and the web page'),
  tlsCertFile: setting.file().optional().describe('certificate, to serve HTTPS instead of HTTP'),
  tlsKeyFile: setting.file().optional().describe("the certificate's key"),
  kubeconfig: setting.file().optional().describe("by default, the pod's service account"),
  database: setting
    .text()
    .refine(
      (database) =>
        isPostgres(database) ? URL.canParse(database) : !/:\/\/|^:memory:$/.test(database),
      'must be the path of a SQLite file, or a URL such as postgres://user:password@host/name',
    )
    .default('pillion-audit.db')
    .describe('a SQLite file, or a postgres:// URL'),
  retentionDays: setting
    .integer(0, 36_500)
    .default(400)
    .describe('days after which a record is deleted; 0 for never'),
  streamBytes: setting
    .integer(1024, Number.MAX_SAFE_INTEGER)
    .default(256 * MiB)
    .describe('how much may wait in each of the three record streams'),
  streamReplicas: setting.integer(1, 5).default(1).describe('NATS servers that hold each stream'),
};
