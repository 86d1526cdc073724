import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { cluster } from '../testing/examples.ts';
import { PolicySet } from './policy-set.ts';
import { canOverlap, firstUnmet, matchesSelector } from './selectors.ts';

const key = fc.constantFrom('a', 'constructor');
const requirements = fc.array(
  fc.oneof(
    fc.record({
      key,
      operator: fc.constantFrom('In', 'NotIn'),
      values: fc.subarray(['1', '2', ''], { minLength: 1 }),
    }),
    fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  ),
  { maxLength: 3 },
);
const VALUES = [undefined, '1', '2', '', 'other'];
const EVERY_LABELLING = VALUES.flatMap((a) =>
  VALUES.map((constructor) => JSON.parse(JSON.stringify({ a, constructor }))),
);

test.each([
  ['In', [true, false, false]],
  ['NotIn', [false, true, true]],
  ['Exists', [true, true, false]],
  ['DoesNotExist', [false, false, true]],
])('%s means what it does to Kubernetes', (operator, expected) => {
  const selector = { matchExpressions: [{ key: 'a', operator, values: ['1'] }] };
  expect([{ a: '1' }, { a: '2' }, {}].map((labels) => matchesSelector(selector, labels))).toEqual(
    expected,
  );
});

test('two selectors overlap exactly when some labels meet both', () => {
  const property = fc.property(requirements, requirements, (one, other) => {
    const witnessed = EVERY_LABELLING.some(
      (labels) => !firstUnmet(one, labels) && !firstUnmet(other, labels),
    );
    expect(canOverlap(one, other)).toBe(witnessed);
  });
  fc.assert(property, { seed: 7, numRuns: 3000 });
});

test('the index finds just what trying every policy would', () => {
  const property = fc.property(
    fc.array(requirements, { maxLength: 6 }),
    fc.constantFrom(...EVERY_LABELLING),
    (all, labels) => {
      const policies = all.map((matchExpressions, index) =>
        cluster(`p${index}`, { podSelector: { matchExpressions } }),
      );
      const set = new PolicySet(policies.slice(2), [new PolicySet(policies.slice(0, 2))]);
      const expected = policies.filter(({ spec }) => matchesSelector(spec.podSelector, labels));
      expect(set.matching(labels).map(({ name }) => name)).toEqual(
        expected.map(({ name }) => name),
      );
    },
  );
  fc.assert(property, { seed: 7, numRuns: 500 });
});
