import type { ObjectMeta, Pod } from '@pillion/api';
import { type KubeClient, pathOf, PODS } from '@pillion/kube';

interface ContainerStatus {
  name: string;
  restartCount: number;
  state?: { waiting?: { reason?: string } };
}

export interface RunningPod extends Pod {
  metadata: ObjectMeta & { name: string; namespace: string };
  status?: {
    conditions?: { type: string; status: string }[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

const UNFINISHED = 'status.phase!=Succeeded,status.phase!=Failed';
const MIRROR = 'kubernetes.io/config.mirror';

/** Pods that have not ended and are not on their way out, read a page at a time. */
export async function* runningPods(
  kube: KubeClient,
  namespace: string | undefined,
  labelSelector?: string,
): AsyncGenerator<RunningPod> {
  const query = { fieldSelector: UNFINISHED, labelSelector };
  for await (const { items } of kube.pages<RunningPod>(pathOf(PODS, { namespace }), { query })) {
    yield* items.filter(
      ({ metadata }) => !metadata.deletionTimestamp && metadata.annotations?.[MIRROR] === undefined,
    );
  }
}

const HOPELESS = new Set([
  'ImagePullBackOff',
  'ErrImageNeverPull',
  'InvalidImageName',
  'CreateContainerConfigError',
]);
/** A container may crash once or twice while it waits for what it depends on. */
const TOLERATED_CRASHES = 2;

export interface StuckContainer {
  name: string;
  message: string;
}

/** The containers that will not start without someone's help. */
export function stuckContainers({ metadata, spec, status }: RunningPod): StuckContainer[] {
  const containers = [...(spec.initContainers ?? []), ...spec.containers];
  const statuses = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  return statuses.flatMap(({ name, restartCount, state }) => {
    const reason = state?.waiting?.reason ?? '';
    const keepsCrashing = reason === 'CrashLoopBackOff' && restartCount > TOLERATED_CRASHES;
    if (!HOPELESS.has(reason) && !keepsCrashing) return [];
    const image = containers.find((each) => each.name === name)?.image;
    return [{ name, message: `in the pod ${metadata.name}, ${name} (${image}) is in ${reason}` }];
  });
}
