import { beforeAll, expect, test } from '@jest/globals';
import { admission, ago, policyChange } from '../../support/records.ts';
import { eventually } from '../../support/sandbox.ts';
import type { Store } from './store.ts';

const ROUTES = ['/v1/records', '/v1/records/any', '/v1/stats', '/v1/feed'];

export function testAccess(store: Store): void {
  let mine: string, alsoMine: string, empty: string, theirs: string, token: string;

  beforeAll(async () => {
    [mine, alsoMine, empty, theirs] = await Promise.all(
      [1, 2, 3, 4].map(() => store.sandbox.namespace()),
    );
    ({ token } = await store.trail.tenant(mine, alsoMine, empty));
    await store.trail.store(
      admission({ id: 'mine', namespace: mine, time: ago(2000) }),
      admission({ id: 'also-mine', namespace: alsoMine, time: ago(1000) }),
      admission({ id: 'theirs', namespace: theirs }),
      policyChange({ id: 'cluster' }),
    );
  });

  test.each(ROUTES)('%s wants a token that the cluster accepts', async (route) => {
    expect((await store.trail.get(route, {}, '')).status).toBe(401);
    expect((await store.trail.get(route, {}, 'made-up')).status).toBe(401);
    expect(store.audit.log()).not.toContain('made-up');
  });

  test("a tenant's lists hold its own namespaces alone, whatever the filter", async () => {
    for (const query of [
      {},
      { limit: 1 },
      { policy: 'mesh' },
      { workload: 'web' },
      { type: 'admission' },
    ]) {
      expect(await store.trail.ids(query, token)).toEqual(['also-mine', 'mine']);
    }
    expect(await store.trail.ids({ type: 'policy' }, token)).toEqual([]);
    expect(await store.trail.ids({ namespace: mine }, token)).toEqual(['mine']);
  });

  test('so do its counts', async () => {
    const { body } = await store.trail.get('/v1/stats', { by: 'namespace' }, token);
    expect(body.total).toBe(2);
    expect(body.groups.map(({ value }) => value).sort()).toEqual([mine, alsoMine].sort());
  });

  test("another's record looks like one that does not exist", async () => {
    const get = (id: string) => store.trail.get(`/v1/records/${id}`, {}, token);
    expect((await get('mine')).body.id).toBe('mine');
    const missing = await get('none');
    expect(missing.status).toBe(404);
    expect([await get('theirs'), await get('cluster')]).toEqual([missing, missing]);
  });

  test.each(['/v1/records', '/v1/stats', '/v1/feed'])(
    '%s is a 403 without the role',
    async (route) => {
      const refused = {
        status: 403,
        body: { message: expect.stringContaining('records.audit.pillion.dev') },
      };
      expect(await store.trail.get(route, { namespace: theirs }, token)).toMatchObject(refused);
      expect(await store.trail.get(route, {}, (await store.trail.tenant()).token)).toMatchObject(
        refused,
      );
    },
  );

  test("a tenant's feed holds its own namespaces alone, one's first record included", async () => {
    const feed = await store.trail.feed({}, token);
    await store.trail.store(admission({ namespace: theirs }), policyChange());
    await store.trail.store(admission({ id: 'first', namespace: empty }));
    await eventually(() => expect(feed.events().map(({ record }) => record.id)).toEqual(['first']));
    feed.close();
  });
}
