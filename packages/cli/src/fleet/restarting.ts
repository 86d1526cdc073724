import {
  idOf,
  restart,
  type RestartPlan,
  survey,
  type WorkloadRef,
  type WorkloadStatus,
} from '@pillion/fleet';
import type { KubeClient } from '@pillion/kube';
import { type Colour, paint, printable } from '../colour.ts';
import { counted, say } from '../output.ts';
import { Table } from '../table.ts';
import { describeChanges } from './changes.ts';

interface Limits {
  namespace: string | undefined;
  parallel: number;
  timeoutMs: number;
}

export function formatPlan({ canaries, others, leftAlone }: RestartPlan): string {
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

function report({ namespace, kind, name }: WorkloadRef, text: string, colour?: Colour): void {
  process.stdout.write(`${namespace} ${kind}/${name}: ${paint(colour, printable(text))}\n`);
}

/** Reports as it goes, and returns whether all of the plan's workloads are now current. */
export async function carryOut(
  kube: KubeClient,
  plan: RestartPlan,
  { namespace, ...limits }: Limits,
): Promise<boolean> {
  const total = plan.canaries.length + plan.others.length;
  let done = 0;
  const { restarted, failed } = await restart(kube, plan, {
    ...limits,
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
  const { workloads } = await survey(kube, { namespace });
  const off = workloads.filter((each) => ids.has(idOf(each)) && each.state !== 'current');
  for (const workload of off)
    report(workload, `still ${workload.state}: ${describeChanges(workload)}`, 'red');
  say(
    `Restarted ${counted(total, 'workload')}.${off.length > 0 ? ' Run `pillion check` to see why some are not current.' : ''}`,
  );
  return off.length === 0;
}
