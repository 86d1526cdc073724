import type { KubeClient } from '@pillion/kube';
import type { WorkloadRef } from '../workloads.ts';
import type { RestartPlan } from './plan.ts';
import { rollOut, type RolloutOptions } from './rollout.ts';

export interface RestartOptions extends RolloutOptions {
  parallel: number;
  onEnd(workload: WorkloadRef, failure: string | undefined): void;
}

export interface RestartResult {
  restarted: WorkloadRef[];
  failed: WorkloadRef[];
}

/** After a failure it starts no more, and sees to their end those that have started. */
export async function restart(
  kube: KubeClient,
  { canaries, others }: RestartPlan,
  options: RestartOptions,
): Promise<RestartResult> {
  const result: RestartResult = { restarted: [], failed: [] };
  async function work(queue: WorkloadRef[]): Promise<void> {
    for (let workload; result.failed.length === 0 && (workload = queue.shift());) {
      const failure = await rollOut(kube, workload, options).catch((error: Error) => error.message);
      result[failure ? 'failed' : 'restarted'].push(workload);
      options.onEnd(workload, failure);
    }
  }
  await work([...canaries]);
  const queue = [...others];
  await Promise.all(others.slice(0, options.parallel).map(() => work(queue)));
  return result;
}
