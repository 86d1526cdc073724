import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseSources } from './manifest.ts';
import { print } from './print.ts';

const parse = (text: string) => parseSources([{ file: 'app.yaml', text }]);
const HEAD = 'apiVersion: v1\nkind: Sample\n';

function withEdit(text: string, path: string[], value: unknown, format = 'yaml') {
  const input = parse(text);
  return print(input, new Map([[input.parts[0], [{ op: 'add', path, value }]]]), format);
}

test('documents without an edit come out byte for byte', () => {
  const text = `# licence\n--- # first\n${HEAD}a:   [ 1,2 ]   # odd\nb: &x 0755\nb: *x\n---\n---\n${HEAD}`;
  expect(print(parse(text), new Map(), 'yaml')).toBe(text);
});

test('an edited document keeps its comments, order, spellings and list style', () => {
  const body = `# top\n${HEAD}z: 0755 # mode\n\n# flag\nyes: on\nbig: 9007199254740993\nempty:\nlist:\n- 'a'\n`;
  expect(withEdit(body, ['list', '1'], 'no')).toBe(`${body}- "no"\n`);
});

test('an edit of an anchored map leaves its aliases as they were', () => {
  const text = `${HEAD}labels: &labels {a: b}\nselector: *labels\nmerged: {<<: *labels}\n`;
  expect(parse(withEdit(text, ['labels', 'c'], 'd')).manifests[0].value).toMatchObject({
    labels: { a: 'b', c: 'd' },
  });
  expect(withEdit(text, ['labels', 'c'], 'd')).toContain('selector: {a: b}\nmerged: {a: b}\n');
});

test('JSON keeps every digit of a large integer', () => {
  expect(withEdit(`${HEAD}big: 9007199254740993\n`, ['a'], 1, 'json')).toContain(
    '"big": 9007199254740993,',
  );
});

test('any value that is added reads back the same', () => {
  const tricky = fc.constantFrom(
    'yes',
    '0755',
    '1e3',
    '',
    '~',
    '<<',
    '---',
    '1_0',
    '0x',
    '.inf',
    '1:30',
    ' ',
    '\n',
    '\t',
    '#',
    ': ',
    '\r',
    '\u0085',
    '\u2028',
    'a',
  );
  const text = fc.oneof(
    fc.string(),
    fc.array(tricky, { maxLength: 4 }).map((parts) => parts.join('')),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      text,
      fc.integer(),
      fc.boolean(),
      fc.constantFrom(0.5, 1e21, null),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(text, tie('value'), { maxKeys: 3 }),
    ),
  }));
  fc.assert(
    fc.property(
      value,
      fc.constantFrom('a: {b: 1}', 'a:\n  b: 1', 'a: {}'),
      fc.constantFrom('yaml', 'json'),
      (added, parent, format) => {
        const { manifests } = parse(
          withEdit(`${HEAD}${parent}\nlast: 1\n`, ['a', 'new'], added, format),
        );
        expect(manifests[0].value.a.new).toEqual(added);
      },
    ),
    { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 1000) },
  );
});
