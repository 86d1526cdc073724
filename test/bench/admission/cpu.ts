import { existsSync, readFileSync } from 'node:fs';
import type { TestSandbox } from '../../support/test-sandbox.ts';
import { printTable } from '../measure.ts';
import type { Contender, Load } from './load.ts';

const TICK_MS = 10;
const PROCESSES = [
  'apiserver',
  'etcd',
  'admission',
  'policy',
  'nats',
  'audit',
  'pepr-module',
  'floor-server',
];

function cpuMilliseconds(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15);
  return (Number(user) + Number(system)) * TICK_MS;
}

/** Says where the time goes, from one more round of each contender. Only Linux tells. */
export async function printCpu(
  sandbox: TestSandbox,
  load: Load,
  contenders: Record<string, Contender>,
) {
  if (!existsSync('/proc/self/stat')) return;
  const used = () => PROCESSES.map((name) => cpuMilliseconds(sandbox.child(name).pid));
  const rows = [['CPU ms a pod', ...PROCESSES]];
  for (const [name, { work, settle }] of Object.entries(contenders)) {
    const before = used();
    const { admitted } = await load.run(work);
    await settle?.(admitted);
    rows.push([
      name,
      ...used().map((after, index) => ((after - before[index]) / admitted).toFixed(1)),
    ]);
  }
  printTable(rows);
}
