import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '@pillion/api';
import type { Workload } from '@pillion/engine';
import { planRestart, survey, type WorkloadStatus } from '@pillion/fleet';
import { confirm } from '../confirm.ts';
import { EXIT, UsageError } from '../failure.ts';
import { wholeNumber } from '../flag-values.ts';
import { carryOut, formatPlan } from '../fleet/restarting.ts';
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
import { parseWorkload } from '../workload-argument.ts';

interface Flags extends KubeFlags, ScopeFlags {
  yes?: boolean;
  dryRun?: boolean;
  parallel: number;
  timeout: number;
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

async function run(targets: string[], flags: Flags): Promise<void> {
  const named = await Promise.all(targets.map(parseWorkload));
  const kube = await connect(flags);
  const namespace = scopeOf(flags, kube);
  const { workloads } = await survey(kube, { namespace });
  const plan = await planRestart(kube, onlyNamed(workloads, named));
  const total = plan.canaries.length + plan.others.length;
  if (total + plan.leftAlone.length > 0) process.stdout.write(`${formatPlan(plan)}\n`);
  if (total === 0) return say('Nothing to restart.');
  if (flags.dryRun) return say(`Would restart ${counted(total, 'workload')}.`);

  const isWanted =
    flags.yes ?? (await confirm(`Restart ${counted(total, 'workload')} on ${kube.server}?`));
  if (!isWanted) say('Nothing was restarted.');
  const limits = { namespace, parallel: flags.parallel, timeoutMs: flags.timeout };
  if (!isWanted || !(await carryOut(kube, plan, limits))) process.exitCode = EXIT.finding;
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
    .option(
      '--parallel <count>',
      'how many to roll at once, after the first',
      wholeNumber(1, 10_000),
      3,
    )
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
