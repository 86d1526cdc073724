// What Deployments, StatefulSets and DaemonSets say of their own rollouts.
import type { Condition, LabelSelector, ObjectMeta } from '@pillion/api';
import { failedCallIn } from '../admission-errors.ts';

export const ROLLING_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet'];

type Count =
  | 'observedGeneration'
  | 'replicas'
  | 'updatedReplicas'
  | 'availableReplicas'
  | 'desiredNumberScheduled'
  | 'updatedNumberScheduled'
  | 'numberAvailable';

export interface Controller {
  kind: string;
  metadata: ObjectMeta;
  spec: {
    selector: LabelSelector;
    replicas?: number;
    paused?: boolean;
    updateStrategy?: { type: string; rollingUpdate?: { partition?: number } };
  };
  status: Partial<Record<Count, number>> & { conditions?: Condition[] };
}

/** Why a changed template would not replace all of its pods. */
export function whyItCannotRoll({ spec }: Controller): string | undefined {
  const { type, rollingUpdate } = spec.updateStrategy ?? {};
  if (spec.paused) return 'it is paused';
  if (type === 'OnDelete') return 'its update strategy is OnDelete';
  if (rollingUpdate?.partition)
    return `its updates are held at partition ${rollingUpdate.partition}`;
  return undefined;
}

export interface Progress {
  isDone: boolean;
  summary: string;
  /** Why the controller has given up. */
  failure?: string;
  /** Why it cannot create pods for now. */
  obstacle?: string;
}

export function progressOf({ kind, metadata, spec, status }: Controller): Progress {
  if ((status.observedGeneration ?? 0) < (metadata.generation ?? 0)) {
    return { isDone: false, summary: 'waiting for its controller' };
  }
  const [wanted = 0, total = 0, updated = 0, available = 0] =
    kind === 'DaemonSet'
      ? [
          status.desiredNumberScheduled,
          status.desiredNumberScheduled,
          status.updatedNumberScheduled,
          status.numberAvailable,
        ]
      : [spec.replicas, status.replicas, status.updatedReplicas, status.availableReplicas];
  const messageFor = (reason: string): string | undefined =>
    status.conditions?.find((condition) => condition.reason === reason)?.message;
  const obstacle = messageFor('FailedCreate');
  return {
    isDone: updated >= wanted && total <= updated && available >= updated,
    summary: `${updated} of ${wanted} replaced, ${available} available`,
    failure: messageFor('ProgressDeadlineExceeded'),
    obstacle: obstacle && (failedCallIn(obstacle) ?? obstacle),
  };
}
