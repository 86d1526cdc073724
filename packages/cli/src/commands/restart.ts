import { createInterface } from 'node:readline/promises';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '@pillion/api';
import type { Workload } from '@pillion/engine';
import {
  idOf,
  planRestart,
  restart,
  type RestartPlan,
  survey,
  type WorkloadRef,
  type WorkloadStatus,
} from '@pillion/fleet';
import type { KubeClient } from '@pillion/kube';
import { type Colour, paint, printable } from '../colour.ts';
import { EXIT, UsageError } from '../failure.ts';
import { describeChanges } from '../fleet/changes.ts';
import { examples } from '../help.ts';
import {
  addKubeFlags,
  addScopeFlags,
  connect,
  type KubeFlags,
  type ScopeFlags,
  scopeOf,
} from '../kube-flags.ts';
import { counted, say } from '../output.ts';
import { Table } from '../table.ts';
import { parseWorkload } from '../workload-argument.ts';

interface Flags extends KubeFlags, ScopeFlags {
  yes?: boolean;
  dryRun?: boolean;
  parallel: number;
  timeout: number;
}

function formatPlan({ canaries, others, leftAlone }: RestartPlan): string {
  const row = (
    workload: WorkloadStatus,
    action: string,
    detail = describeChanges(workload),
  ): string[] => [workload.namespace, `${workload.kind}/${workload.name}`, action, detail];
  return new Table(['NAMESPACE', 'WORKLOAD', 'ACTION', 'WHY']).format([
    ...canaries.map((workload) => row(workload, 'restart first')),
    ...others.map((workload) => row(workload, 'restart')),
    ...leftAlone.map(({ workload, reason }) => row(workload, 'leave alone', reason)),
  ]);
}

async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) {
    throw new UsageError('there is no terminal to ask on: add --yes to go ahead, or --dry-run');
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([
    terminal.question(`${question} [y/N] `).catch(() => ''),
    closed,
  ]);
  terminal.close();
  return /^\s*y(es)?\s*$/i.test(answer);
}

function onlyNamed(workloads: WorkloadStatus[], named: Workload[]): WorkloadStatus[] {
  if (named.length === 0) return workloads;
  return [
    ...new Set(
      named.flatMap(({ kind, name }) => {
        const matches = workloads.filter((each) => each.kind === kind && each.name === name);
        if (matches.length > 0) return matches;
        throw new UsageError(`${kind}/${name} has no running pod that Pillion looks after here`);
      }),
    ),
  ];
}

function report({ namespace, kind, name }: WorkloadRef, text: string, colour?: Colour): void {
  process.stdout.write(`${namespace} ${kind}/${name}: ${paint(colour, printable(text))}\n`);
}

async function carryOut(
  kube: KubeClient,
  plan: RestartPlan,
  total: number,
  flags: Flags,
): Promise<boolean> {
  let done = 0;
  const { restarted, failed } = await restart(kube, plan, {
    parallel: flags.parallel,
    timeoutMs: flags.timeout,
    onProgress: report,
    onEnd(workload, failure) {
      if (failure) report(workload, `failed: ${failure}`, 'red');
      else report(workload, `restarted (${++done} of ${total})`, 'green');
    },
  });
  if (failed.length > 0) {
    const untouched = total - restarted.length - failed.length;
    say(
      `Stopped: ${restarted.length} restarted, ${failed.length} failed, ${untouched} not touched. Mend the cause, then run this again to go on.`,
    );
    return false;
  }
  // New pods are no proof: the webhook may not have been called, or a policy may have changed again.
  const ids = new Set(restarted.map(idOf));
  const { workloads } = await survey(kube, { namespace: scopeOf(flags, kube) });
  const off = workloads.filter((each) => ids.has(idOf(each)) && each.state !== 'current');
  for (const workload of off)
    report(workload, `still ${workload.state}: ${describeChanges(workload)}`, 'red');
  say(
    `Restarted ${counted(total, 'workload')}.${off.length > 0 ? ' Run `pillion check` to see why some are not current.' : ''}`,
  );
  return off.length === 0;
}

async function run(targets: string[], flags: Flags): Promise<void> {
  const named = await Promise.all(targets.map(parseWorkload));
  const kube = await connect(flags);
  const { workloads } = await survey(kube, { namespace: scopeOf(flags, kube) });
  const plan = await planRestart(kube, onlyNamed(workloads, named));
  const total = plan.canaries.length + plan.others.length;
  if (total + plan.leftAlone.length > 0) process.stdout.write(`${formatPlan(plan)}\n`);
  if (total === 0) return say('Nothing to restart.');
  if (flags.dryRun) return say(`Would restart ${counted(total, 'workload')}.`);

  const isWanted =
    flags.yes ?? (await confirm(`Restart ${counted(total, 'workload')} on ${kube.server}?`));
  if (!isWanted) say('Nothing was restarted.');
  if (!isWanted || !(await carryOut(kube, plan, total, flags))) process.exitCode = EXIT.finding;
}

function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number, 1 or more.');
}

function parseTimeout(text: string): number {
  const ms = parseDuration(text);
  if (ms) return ms;
  throw new InvalidArgumentError('It must be a time with its unit, such as 90s or 10m.');
}

export function define(command: Command): void {
  addScopeFlags(command)
    .description('roll the workloads whose pods are out of date, a few at a time')
    .argument('[KIND/NAME...]', 'only these workloads')
    .option('-y, --yes', 'go ahead without asking')
    .option('--dry-run', 'only show the plan')
    .option('--parallel <count>', 'how many to roll at once, after the first', parseCount, 3)
    .addOption(
      new Option('--timeout <duration>', 'how long one rollout may take')
        .argParser(parseTimeout)
        .default(600_000, '10m'),
    );
  addKubeFlags(command)
    .addHelpText(
      'after',
      examples({
        'See the plan': 'pillion restart -A --dry-run',
        'Roll one namespace, after a question': 'pillion restart -n shop',
        'Roll everything from a pipeline': 'pillion restart -A --yes --parallel 5 --timeout 15m',
      }),
    )
    .action(run);
}
