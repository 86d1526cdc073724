import { KEYS, type NamespaceInfo, type Pod, type StringMap } from '@pillion/api';
import { type CompiledPolicy, matchesSelector } from '@pillion/engine';
import type { KubeClient } from '@pillion/kube';
import { runningPods } from '../pods.ts';

const GENERATE_NAME = 'pillion-check-';
const RUNNING_PODS_TRIED = 50;

function labelsFor({ podSelector }: CompiledPolicy): StringMap {
  const labels: StringMap = {};
  for (const { key, operator, values = ['pillion-check'] } of podSelector) {
    if (operator !== 'In' && operator !== 'Exists') continue;
    const matchExpressions = podSelector.filter((each) => each.key === key);
    const value = [...values, 'pillion-check'].find((each) =>
      matchesSelector({ matchExpressions }, { [key]: each }),
    );
    if (value !== undefined) labels[key] = value;
  }
  return labels;
}

/** A pod that the policy's selector matches, and that restricted Pod Security and a quota admit. */
function madeUpPod(policy: CompiledPolicy): Pod {
  const { activation, os } = policy.spec;
  const amounts = { cpu: '100m', memory: '128Mi' };
  const restricted = {
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
  };
  const container = {
    name: 'app',
    image: 'registry.k8s.io/pause:3.10',
    resources: { requests: amounts, limits: amounts },
    securityContext: { runAsNonRoot: true, ...(os === 'linux' && restricted) },
  };
  const annotations = activation === 'OptIn' ? { [KEYS.include]: policy.name } : undefined;
  return {
    metadata: { generateName: GENERATE_NAME, labels: labelsFor(policy), annotations },
    spec: { os: { name: os }, containers: [container] },
  };
}

/** Pods to try a policy on: a made-up one and, for a policy that asks more of a pod, copies of real ones. */
export async function* trialPods(
  kube: KubeClient,
  policy: CompiledPolicy,
  namespace: NamespaceInfo,
): AsyncGenerator<Pod> {
  yield madeUpPod(policy);
  let left = RUNNING_PODS_TRIED;
  for await (const { metadata, spec } of runningPods(kube, namespace.name)) {
    const { labels, annotations } = metadata;
    if (!matchesSelector(policy.spec.podSelector, labels ?? {})) continue;
    const { nodeName, ephemeralContainers, ...template } = spec;
    const ownerReferences = metadata.ownerReferences?.map((owner) => ({
      ...owner,
      blockOwnerDeletion: false,
    }));
    yield {
      metadata: { generateName: GENERATE_NAME, labels, annotations, ownerReferences },
      spec: template,
    };
    if (--left === 0) return;
  }
}
