import { beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { background } from '../../support/background.ts';
import { admission, ago, policyChange, refusal } from '../../support/records.ts';
import { eventually, outputOf, PILLION, run } from '../../support/sandbox.ts';
import type { Served } from './store.ts';

const YEAR = new Date().getUTCFullYear();
const MORNING = `${YEAR}-01-01T09:30:00.000Z`;

export function testCommand(served: Served): void {
  const env = () => ({
    PILLION_AUDIT_URL: served.trail.url,
    PILLION_AUDIT_TOKEN: served.trail.token,
    TZ: 'Asia/Tokyo',
  });
  const audit = (...args: string[]) => run([...PILLION, 'audit', ...args], { env: env() });
  const hostile = refusal({
    id: 'hostile',
    namespace: 'cli',
    time: MORNING,
    user: '=1+1',
    message: '\x1b[2Jno\x9b "way",\nout',
  });
  const bulk = Array.from({ length: 2100 }, (_, age) =>
    admission({ namespace: 'bulk', time: ago(age * 1000) }),
  );
  const large = Array.from({ length: 12 }, (_, age) =>
    policyChange({
      namespace: 'large',
      time: ago(age * 1000),
      spec: { text: 'x'.repeat(250_000) },
    }),
  );

  beforeAll(() => served.trail.store(hostile, ...bulk, ...large));

  test("prints a table in the user's zone, with nothing that a terminal would obey", async () => {
    expect(await outputOf(audit('-n', 'cli', '--since', `1 Jan ${YEAR} 18:30`))).toBe(
      'TIME                  NAMESPACE   NAME         OUTCOME   REASON              MESSAGE\n' +
        `${YEAR}-01-01 18:30:00   cli         web-7d9f8-   refused   PolicyUnavailable   no  "way", out\n`,
    );
    expect(await audit('-n', 'cli', '--since', `${YEAR}/01/01 6:31pm`)).toEqual({
      code: 0,
      stdout: '',
      stderr: 'No records found.\n',
    });
  });

  test('a table stops at a screenful, and says so', async () => {
    const { stdout, stderr } = await audit('-n', 'bulk', '-o', 'wide');
    expect(stdout.trimEnd().split('\n')).toHaveLength(51);
    expect(stdout).toMatch(/Deployment\/web +mesh@3f9a1c0e7b52 +example.com\/proxy:1.2/);
    expect(stderr).toContain('newest 50');
  });

  test('exports go on across pages', async () => {
    expect(JSON.parse(await outputOf(audit('-n', 'bulk', '-o', 'json')))).toEqual({ items: bulk });
    const lines = await outputOf(audit('-n', 'bulk', '-o', 'jsonl', '--limit', '1500'));
    expect(
      lines
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual(bulk.slice(0, 1500));
    expect(JSON.parse(await outputOf(audit('-n', 'none', '-o', 'json')))).toEqual({ items: [] });
  });

  test('a page of large records ends early, and the export is still whole', async () => {
    expect(
      (await served.trail.get('/v1/records', { namespace: 'large' })).body.items.length,
    ).toBeLessThan(12);
    expect(JSON.parse(await outputOf(audit('-n', 'large', '-o', 'json'))).items).toEqual(large);
  });

  test('CSV holds no formula', async () => {
    expect(await outputOf(audit('-n', 'cli', '-o', 'csv'))).toBe(
      'id,time,type,outcome,reason,namespace,pod,workload,user,policies,images,message,traceId\n' +
        `hostile,${MORNING},admission,refused,PolicyUnavailable,cli,web-7d9f8-,Deployment/web,'=1+1,,," [2Jno  ""way"",\nout",\n`,
    );
  });

  test('get shows one record whole', async () => {
    const text = await outputOf(audit('get', 'hostile'));
    expect(parse(text)).toEqual(hostile);
    expect(text).not.toMatch(/(?!\n)\p{Cc}/u);
  });

  test('stats count by a field, or over time', async () => {
    expect(await outputOf(audit('stats', '-n', 'cli', '--by', 'user', '-o', 'csv'))).toBe(
      `user,count,first,last\n'=1+1,1,${MORNING},${MORNING}\n`,
    );
    const range = ['--since', `${YEAR}-01-01 18:00`, '--until', `${YEAR}-01-01 20:00`];
    expect(await outputOf(audit('stats', '-n', 'cli', ...range, '--interval', '1h'))).toBe(
      `TIME                  TOTAL   refused\n${YEAR}-01-01 18:00:00   1       1\n${YEAR}-01-01 19:00:00   0       0\n`,
    );
  });

  test.each([
    [['--outcome', 'denied'], 2, '--outcome must be one of injected, skipped, refused'],
    [['--since', '01/02/2026'], 2, '--since could have the day or the month first'],
    [['--url', 'localhost:8080'], 2, '--url must begin with http'],
    [['get', 'hostile', '--pod', 'web'], 2, 'audit get takes no --pod'],
    [['get', 'none'], 1, 'there is no record with this id'],
    [['--token', 'made-up'], 1, 'the cluster does not accept this token'],
  ])('%j exits %i with one line', async (args, code, message) => {
    const result = await audit(...args);
    expect(result).toEqual({ code, stdout: '', stderr: expect.stringContaining(message) });
    expect(result.stderr.trimEnd()).not.toContain('\n');
  });

  test('--follow shows the past, then each record once, across a restart', async () => {
    const record = (id: string, age = 0) =>
      admission({ id, namespace: 'followed', time: ago(age) });
    await served.trail.store(record('old', 2000), record('recent', 1000));
    const following = background(
      [...PILLION, 'audit', '-n', 'followed', '--follow', '-o', 'jsonl'],
      env(),
    );
    const expectIds = (...ids: string[]) =>
      eventually(() =>
        expect(
          following.stdout
            .trimEnd()
            .split('\n')
            .map((line) => JSON.parse(line).id),
        ).toEqual(ids),
      );
    try {
      await expectIds('old', 'recent');
      await served.audit.stop();
      expect(await audit()).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('cannot reach the audit service'),
      });
      await served.trail.publish([record('delayed', 60_000)]);
      await served.audit.start();
      await served.trail.untilDrained();
      await expectIds('old', 'recent', 'delayed');
      expect(following.stderr).toContain('trying again');
    } finally {
      await following.stop();
    }
  });

  test('the service can speak TLS', async () => {
    const { site } = served.sandbox;
    const flags = {
      'tls-cert-file': site.path('tls.crt'),
      'tls-key-file': site.path('tls.key'),
      database: site.path('audit.db'),
    };
    const secure = await served.sandbox.addReplica('audit', { flags });
    expect(
      await outputOf(audit('--url', secure.url, '--ca-file', site.path('ca.crt'), '-n', 'cli')),
    ).toContain('web-7d9f8-');
    expect((await audit('--url', secure.url)).stderr).toContain('certificate');
    await secure.stop();
  });

  test('the OpenAPI document lists the parameters that each route takes', async () => {
    const { paths } = (await served.trail.get('/openapi.json', {}, '')).body;
    for (const path of ['/v1/records', '/v1/stats', '/v1/feed']) {
      const names = paths[path].get.parameters.map(({ name }) => name);
      expect((await served.trail.get(path, 'x=1')).body.message).toBe(
        `x is not a parameter; these are: ${names.join(', ')}`,
      );
    }
    expect(paths['/v1/records'].get.parameters).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          name: 'outcome',
          schema: { type: 'string', enum: ['injected', 'skipped', 'refused'] },
        }),
        expect.objectContaining({
          name: 'limit',
          schema: expect.objectContaining({ type: 'integer', maximum: 1000, default: 100 }),
        }),
      ]),
    );
  });
}
