import { setTimeout } from 'node:timers/promises';
import type { KubeClient } from '@pillion/kube';
import { runningPods, stuckContainers } from '../pods.ts';
import { pathOfWorkload, type WorkloadRef } from '../workloads.ts';
import { type Controller, progressOf, whyItCannotRoll } from './controller.ts';
import { whyInjectionIsOut } from './preflight.ts';

/** The annotation of `kubectl rollout restart`, which GitOps tools know to leave. */
const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';
const POLL_MS = 1000;
/** How long a StatefulSet gets to replace a stuck pod by itself. */
const STUCK_POLLS = 5;

export interface RolloutOptions {
  timeoutMs: number;
  onProgress(workload: WorkloadRef, summary: string): void;
}

/** The first container that cannot start, among the new pods and among the old. */
async function stuckPods(
  kube: KubeClient,
  { metadata, spec }: Controller,
  restartedAt: string,
): Promise<{ new?: string; old?: string }> {
  const labels = Object.entries(spec.selector.matchLabels ?? {}).map((pair) => pair.join('='));
  const stuck: { new?: string; old?: string } = {};
  for await (const pod of runningPods(kube, metadata.namespace, labels.join())) {
    const isNew = pod.metadata.annotations?.[RESTARTED_AT] === restartedAt;
    const owners = pod.metadata.ownerReferences ?? [];
    if (!owners.some(({ name }) => name.startsWith(metadata.name ?? ''))) continue;
    stuck[isNew ? 'new' : 'old'] ??= stuckContainers(pod)[0]?.message;
  }
  return stuck;
}

/** Replaces a workload's pods and waits for the new ones. Returns why it failed, if it did. */
export async function rollOut(
  kube: KubeClient,
  workload: WorkloadRef,
  options: RolloutOptions,
): Promise<string | undefined> {
  const outage = await whyInjectionIsOut(kube, workload.namespace);
  if (outage) return `not started: ${outage}`;

  const path = pathOfWorkload(workload);
  const restartedAt = new Date().toISOString();
  const deadline = performance.now() + options.timeoutMs;
  const template = { metadata: { annotations: { [RESTARTED_AT]: restartedAt } } };
  let controller = await kube.patch<Controller>(
    path,
    'merge',
    { spec: { template } },
    { query: { fieldManager: 'pillion' } },
  );

  for (let polls = 0, reported = ''; ; polls++) {
    const { isDone, summary, failure, obstacle } = progressOf(controller);
    if (isDone) return undefined;
    if (summary !== reported) options.onProgress(workload, (reported = summary));
    const stuck = await stuckPods(kube, controller, restartedAt);
    const problem = stuck.new ?? whyItCannotRoll(controller);
    if (problem) return problem;
    if (stuck.old && controller.kind === 'StatefulSet' && polls >= STUCK_POLLS) {
      return `${stuck.old}, and a StatefulSet waits for such a pod: delete it`;
    }
    if (failure) return obstacle ?? failure;
    if (performance.now() > deadline) {
      return `not done after ${options.timeoutMs / 1000} s: ${obstacle ?? summary}`;
    }
    await setTimeout(POLL_MS);
    controller = await kube.get(path);
  }
}
