import { existsSync, readFileSync } from 'node:fs';
import type { TestSandbox } from '../../support/test-sandbox.ts';
import { printTable } from '../measure.ts';

const TICK_MS = 10;
const PROCESSES = [
  'apiserver',
  'etcd',
  'admission',
  'policy',
  'nats',
  'audit',
  'fleet',
  'pepr-module',
  'floor-server',
];

export function cpuMilliseconds(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15);
  return (Number(user) + Number(system)) * TICK_MS;
}

interface Round {
  pods: number;
  /** Milliseconds, by process. */
  cpu: Record<string, number>;
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

/** Says where the time of each contender's rounds goes. Only Linux tells. */
export class CpuMeter {
  readonly #sandbox: TestSandbox;
  readonly #processes: string[];
  readonly #rounds: Record<string, Round[]> = {};

  constructor(sandbox: TestSandbox) {
    this.#sandbox = sandbox;
    this.#processes = PROCESSES.filter(
      (name) => existsSync('/proc/self/stat') && sandbox.workspace.children.has(name),
    );
  }

  /** Returns the function to call at the round's end. */
  begin(contender: string): (pods: number) => void {
    const used = (name: string) => cpuMilliseconds(this.#sandbox.child(name).pid);
    const before = this.#processes.map(used);
    return (pods) => {
      const cpu = this.#processes.map((name, index) => [name, used(name) - before[index]]);
      (this.#rounds[contender] ??= []).push({ pods, cpu: Object.fromEntries(cpu) });
    };
  }

  /** What some processes took together for a pod, in each of a contender's rounds. */
  perPod(contender: string, processes: string[]): number[] {
    return this.#rounds[contender].map(
      ({ pods, cpu }) => sum(processes.map((name) => cpu[name] ?? 0)) / pods,
    );
  }

  print(): void {
    const rows = Object.entries(this.#rounds).map(([contender, rounds]) => {
      const pods = sum(rounds.map(({ pods }) => pods));
      const used = (name: string) => sum(rounds.map(({ cpu }) => cpu[name]));
      return [contender, ...this.#processes.map((name) => (used(name) / pods).toFixed(2))];
    });
    printTable([['CPU ms a pod', ...this.#processes], ...rows]);
    console.log();
  }
}
