import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { feedQuery, pageQuery, parseQuery, QueryError, statsQuery } from './record-query.ts';

test('fills in defaults, and reads values as they are typed', () => {
  expect(
    parseQuery(statsQuery, { reason: ' optedout ', since: '2026-01-05', interval: '1h' }),
  ).toEqual({
    reason: 'OptedOut',
    since: Date.parse('2026-01-05T00:00Z'),
    interval: 3_600_000,
    by: 'outcome',
    limit: 1000,
  });
});

test.each(Object.entries({ pageQuery, statsQuery, feedQuery }))(
  '%s keeps every parameter, or names one that was given',
  (_name, schema) => {
    const name = fc.oneof(
      { weight: 9, arbitrary: fc.constantFrom(...Object.keys(schema.shape)) },
      fc.string(),
    );
    const value = fc.oneof(
      fc.string(),
      fc.constantFrom('1h', '7', 'refused', 'policy'),
      fc.array(fc.string()),
    );
    const property = fc.property(fc.dictionary(name, value, { maxKeys: 3 }), (parameters) => {
      try {
        const parsed = parseQuery(schema, parameters);
        return Object.keys(parameters).every((given) => parsed[given] !== undefined);
      } catch (error) {
        return error instanceof QueryError && Object.hasOwn(parameters, error.parameter);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  },
);
