import { fork } from 'node:child_process';
import { once } from 'node:events';
import { percentile } from '../measure.ts';
import type { CpuMeter } from './cpu.ts';
import type { Job, Tally } from './job.ts';

export type Work = Omit<Job, 'milliseconds' | 'count'> & Partial<Job>;

export interface Contender {
  work: Work;
  /** What it has still to do after its last answer, which counts against it. */
  settle?(admitted: number): Promise<void>;
  /** Undoes a round, off the clock. */
  clear?(): Promise<void>;
}

export interface Figure {
  median: number;
  /** One for each round. */
  rates: number[];
  /** With its spread. */
  text: string;
}

export const ROUNDS = Number(process.env.ROUNDS ?? 15);
const ROUND_MS = 3000;

/** A load generator in a process of its own. */
export class Load {
  readonly #process = fork(new URL('generator.ts', import.meta.url));
  readonly #died = once(this.#process, 'exit').then(() => undefined);

  async run(work: Work): Promise<Tally> {
    this.#process.send({ milliseconds: ROUND_MS, count: Number.MAX_SAFE_INTEGER, ...work });
    const answer = await Promise.race([once(this.#process, 'message'), this.#died]);
    if (!answer) throw new Error('the load generator failed');
    return answer[0];
  }

  /** Answers a second, of which none may be a refusal. */
  async rate({ work, settle }: Contender, done?: (admitted: number) => void): Promise<number> {
    const { admitted, refused, seconds } = await this.run(work);
    if (Object.keys(refused).length > 0) throw new Error(`refused: ${JSON.stringify(refused)}`);
    const answered = performance.now();
    await settle?.(admitted);
    done?.(admitted);
    return admitted / (seconds + (performance.now() - answered) / 1000);
  }

  /** Interleaved rounds after two to warm up, each begun by the next contender. */
  async compare<Name extends string>(
    contenders: Record<Name, Contender>,
    cpu?: CpuMeter,
  ): Promise<Record<Name, Figure>> {
    const names = Object.keys(contenders);
    const rates = names.map(() => []);
    for (let round = 0; round < 2 + ROUNDS; round++) {
      for (const turn of names.keys()) {
        const index = (turn + round) % names.length;
        const done = round >= 2 ? cpu?.begin(names[index]) : undefined;
        rates[index].push(await this.rate(contenders[names[index]], done));
        await contenders[names[index]].clear?.();
      }
    }
    return Object.fromEntries(names.map((name, index) => [name, figureOf(rates[index].slice(2))]));
  }

  close(): void {
    this.#process.kill();
  }
}

function figureOf(rates: number[]): Figure {
  const [least, median, most] = [1, 50, 100].map((percent) => percentile(rates, percent));
  const whole = (rate: number) => Math.round(rate).toLocaleString('en');
  return { median, rates, text: `${whole(median)} (${whole(least)}–${whole(most)})` };
}
