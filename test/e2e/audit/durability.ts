import { expect, test } from '@jest/globals';
import type { AuditRecord } from '@pillion/api';
import { sealRecord } from '@pillion/bus';
import type { Postgres } from '../../support/postgres.ts';
import { admission, policyChange } from '../../support/records.ts';
import { eventually } from '../../support/sandbox.ts';
import type { Store } from './store.ts';

const many = (count: number, namespace: string) =>
  Array.from({ length: count }, () => admission({ namespace }));

async function expectEachOnce({ trail }: Store, records: AuditRecord[]): Promise<void> {
  await trail.untilDrained();
  const ids = await trail.ids({ namespace: records[0].namespace! });
  expect(ids.sort()).toEqual(records.map(({ id }) => id).sort());
}

export function testDurability(store: Store): void {
  test('a message that cannot be read is set aside and counted, and blocks nothing', async () => {
    const deep = sealRecord(policyChange({ spec: { deep: 0 } })).replace(
      '"deep":0',
      `"deep":${'['.repeat(200_000)}${']'.repeat(200_000)}`,
    );
    const unreadable = [
      '',
      '{"v":1,"body":{"id":"torn',
      '{"v":2,"body":{}}',
      Buffer.from([0xff, 0, 0xfe]),
      sealRecord({ ...admission(), time: 'secret-value' }),
      deep,
    ];
    for (const message of [...unreadable, unreadable[1]]) await store.trail.publishRaw(message);
    const records = many(3, 'after-unreadable');
    await store.trail.publish(records);

    await expectEachOnce(store, records);
    expect(await store.trail.metric('pillion_audit_unreadable_total')).toBe(unreadable.length);
    const kept = await store.query(store.database, 'select message_base64 from unreadable');
    expect(kept.map((row) => row.message_base64).sort()).toEqual(
      unreadable.map((message) => Buffer.from(message).toString('base64')).sort(),
    );
    expect(store.audit.log()).not.toContain('secret-value');
  });

  test('a database outage only delays records', async () => {
    const mend = await store.breakWrites(store.database);
    const records = many(50, 'outage');
    try {
      await store.trail.publish(records);
      await eventually(async () => {
        expect(await store.trail.metric('pillion_audit_write_failures_total')).toBeGreaterThan(0);
      });
      expect(await store.trail.backlog()).toBe(50);
      expect((await fetch(`${store.audit.healthUrl}/healthz`)).status).toBe(200);
    } finally {
      await mend();
    }
    await expectEachOnce(store, records);
  });

  test('what a killed replica had taken comes again, and is stored once', async () => {
    const records = many(2500, 'killed');
    const publishing = store.trail.publish(records);
    await eventually(async () => expect(await store.trail.backlog()).toBeGreaterThan(0), {
      intervalMs: 1,
    });
    await store.audit.kill();
    await publishing;
    await store.audit.start();
    await expectEachOnce(store, records);
  });
}

export function testPostgresFaults(store: Store, postgres: () => Postgres): void {
  test('two write at once and the feed misses nothing, though one freezes', async () => {
    const second = await store.sandbox.addReplica('audit', { flags: { database: store.database } });
    const feed = await store.trail.feed({ namespace: 'shared' });
    const records = many(3000, 'shared');
    await store.trail.publish(records.slice(0, 2000));
    second.freeze();
    await store.trail.publish(records.slice(2000));
    await expectEachOnce(store, records);
    await second.stop();
    await expectEachOnce(store, records);
    await eventually(() => expect(feed.events()).toHaveLength(records.length));
    feed.close();
  });

  test('a frozen database only delays records', async () => {
    const records = many(20, 'frozen');
    postgres().freeze();
    try {
      await store.trail.publish(records);
      await eventually(async () => {
        expect(await store.sandbox.metrics(store.audit.name)).toMatch(
          /^pillion_audit_stream_backlog\{stream="PILLION_ADMISSIONS"\} 20/m,
        );
      });
    } finally {
      postgres().thaw();
    }
    await expectEachOnce(store, records);
  });

  test('a replica that starts while the database is down still makes the streams', async () => {
    await Promise.all([store.audit.stop(), postgres().kill()]);
    await store.trail.wipeNats();
    store.audit.launch();
    const records = many(3, 'early');
    await eventually(() => store.trail.publish(records));
    expect(await (await fetch(`${store.audit.healthUrl}/readyz`)).text()).toContain('--database');
    expect((await store.trail.get('/v1/records')).status).toBe(503);
    await postgres().start();
    await expectEachOnce(store, records);
  });
}
