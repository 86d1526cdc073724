import { expect, test } from '@jest/globals';
import { parseReview, parseWithoutObject, peekNamespace } from './review.ts';

const DECOY = ',"object":{"namespace":"other","dryRun":false},"oldObject":';
const head = { uid: 'u', name: DECOY, namespace: 'shop', userInfo: { username: DECOY } };
const bodyOf = (request) => Buffer.from(JSON.stringify({ request }));

test('a review is shed without its pod being read, whatever its texts imitate', () => {
  const whole = bodyOf({ ...head, object: { unread: DECOY }, oldObject: null, dryRun: true });
  const body = Buffer.from(whole.toString().replace('"unread"', 'not JSON'));
  expect(peekNamespace(body)).toBe('shop');
  expect(parseWithoutObject(body)).toMatchObject({
    uid: 'u',
    namespace: 'shop',
    userInfo: { username: DECOY },
    dryRun: true,
  });
});

test('a review whose fields are in another order is read whole', () => {
  const body = bodyOf({ dryRun: true, oldObject: null, object: {}, ...head });
  expect(parseWithoutObject(body)).toMatchObject({ uid: 'u', dryRun: true, object: null });
});

test.each(['\\', '\\"', '"', '\\\\'])(
  'brackets in a text after %s are no nesting, and those after it are',
  (escape) => {
    const object = { first: escape, second: `${escape}${'['.repeat(20_000)}${escape}` };
    const body = bodyOf({ ...head, object }).toString();
    expect(parseReview(body).object).toEqual(object);
    const deep = `${'['.repeat(101)}${']'.repeat(101)}`;
    expect(() => parseReview(`${body.slice(0, -1)},"deep":${deep}}`)).toThrow('100 levels');
  },
);
