/** YAML values, and how kubectl reads each. */
export const READINGS: [written: string, read: unknown][] = [
  ['[0755, 0o17, 0x1F, 0b11, -0b11, 09, 1_000, +1]', [493, 15, 31, 3, -3, 9, 1000, 1]],
  ['[1e3, 1.0, .5, 1., -.5e-3, 1__0.5]', [1000, 1, 0.5, 1, -0.0005, 10.5]],
  [
    '[yes, Yes, y, on, ON, True, no, N, off, FALSE]',
    [...Array(6).fill(true), ...Array(4).fill(false)],
  ],
  ['[~, null, Null, NULL]', [null, null, null, null]],
  [
    '["yes", oN, 1:30, 2024-01-02, 1e999, _1, 0x, 12ab, 1.2.3, +]',
    ['yes', 'oN', '1:30', '2024-01-02', '1e999', '_1', '0x', '12ab', '1.2.3', '+'],
  ],
  ['[!!str 1, !!int "2", !!binary aGk=, !custom 1]', ['1', 2, 'hi', '1']],
  ['{1: a, yes: b, 1.50: c, 0x10: d}', { 1: 'a', true: 'b', 1.5: 'c', 16: 'd' }],
  ['{a: {p: 1}, a: {q: 2}}', { a: { q: 2 } }],
  ['[&a {x: 1}, *a, &a {x: 2}, *a]', [{ x: 1 }, { x: 1 }, { x: 2 }, { x: 2 }]],
  ['{<<: {x: 1, z: 2}, x: 0}', { x: 0, z: 2 }],
  ['{x: 0, <<: {x: 1, z: 2}}', { x: 1, z: 2 }],
  ['{<<: [{x: 1}, {x: 5, w: 2}]}', { x: 1, w: 2 }],
  ['{"<<": {x: 1}}', { '<<': { x: 1 } }],
  ['{__proto__: {a: 1}, constructor: 2}', JSON.parse('{"__proto__": {"a": 1}, "constructor": 2}')],
];

export const documentWith = (written: string) =>
  `apiVersion: v1\nkind: Sample\nmetadata: {name: sample}\nvalue: ${written}\n`;
