import { expect, test } from '@jest/globals';
import { assess } from './index.ts';
import {
  admit,
  changed,
  cluster,
  container,
  podWith,
  requestFor,
  sent,
  shop,
} from './testing/examples.ts';

const proxy = (tag, fields = {}) => ({
  sidecars: [
    container('proxy', { image: `proxy:${tag}`, args: ["${{ pod.spec.?nodeName.orValue('') }}"] }),
  ],
  ...fields,
});
const running = changed(admit(sent(podWith()), cluster('mesh', proxy(1))).pod, ({ spec }) => {
  spec.nodeName = 'node-1';
  spec.initContainers[0].image = 'mirror/proxy:1';
});
const drifts = (policies, namespace) =>
  assess(requestFor(running, policies, namespace)).drifts.map(({ state, from, to }) => [
    state,
    from[0]?.image,
    to[0]?.image,
  ]);

test('a pod is current after an edit of a selector, a rename, a mirror and scheduling', () => {
  expect(drifts([cluster('mesh', proxy(1, { when: 'true' }))])).toEqual([]);
  expect(drifts([cluster('canary', proxy(1))])).toEqual([]);
});

test('a pod is stale when what it would get differs, under whichever name', () => {
  expect(drifts([cluster('mesh', proxy(2))])).toEqual([['stale', 'proxy:1', 'proxy:2']]);
  expect(drifts([cluster('canary', proxy(2))])).toEqual([['stale', 'proxy:1', 'proxy:2']]);
  expect(drifts([cluster('mesh', proxy(1, { podLabels: { 'a.b/c': '1' } }))])).toEqual([
    ['stale', 'proxy:1', 'proxy:1'],
  ]);
});

test('a policy can be missing from a pod, or obsolete on it', () => {
  expect(drifts([cluster('logs')])).toEqual([
    ['missing', undefined, 'example.com/logs:1'],
    ['obsolete', 'proxy:1', undefined],
  ]);
  expect(drifts([cluster('mesh', proxy(1))], { ...shop, labels: {} })).toEqual([
    ['obsolete', 'proxy:1', undefined],
  ]);
});

test('a pod whose replacement would be refused says why', () => {
  expect(assess(requestFor(running, [cluster('app')]))).toMatchObject({ reason: 'NameConflict' });
});
