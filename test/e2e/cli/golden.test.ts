// Each folder in golden/ is a case. After a change of output: UPDATE_GOLDEN=1 npm run jest -- golden
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { PILLION, ROOT, run } from '../../support/run.ts';

const GOLDEN = `${ROOT}test/e2e/cli/golden`;
const cases = readdirSync(GOLDEN).flatMap((name) => [
  [name, 'inject'],
  [name, 'explain'],
]);

test.each(cases)('%s: %s', async (name, command) => {
  const cwd = `${GOLDEN}/${name}`;
  const args = [command, '-f', 'input.yaml', '--policy', 'policies.yaml'];
  const { code, stdout, stderr } = await run([...PILLION, ...args], {
    cwd,
    env: { FORCE_COLOR: '0' },
  });
  const actual = `${stdout}${stderr.replace(/^(?=.)/gm, '# stderr: ')}# exit status ${code}\n`;
  if (process.env.UPDATE_GOLDEN) writeFileSync(`${cwd}/${command}.txt`, actual);
  expect(actual).toBe(readFileSync(`${cwd}/${command}.txt`, 'utf8'));
});
