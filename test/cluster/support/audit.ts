import { outputOf, pillion } from './cluster.ts';

/** The admission records of a namespace, as `pillion audit` finds them from a kubeconfig. */
export async function recordsOf(namespace: string, ...flags: string[]) {
  const query = ['audit', '-n', namespace, '--type=admission', '-o', 'jsonl', ...flags];
  const lines = (await outputOf(pillion(query))).split('\n').filter(Boolean);
  return lines.map((line) => JSON.parse(line));
}
