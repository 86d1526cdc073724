import type { Container, NamespaceInfo, Pod } from '@pillion/api';
import { toCel } from '../expressions/values.ts';
import { chosenName, type Workload } from './workload.ts';

export function containerVariable(container: Container): unknown {
  return toCel(withDefaults(container));
}

function withDefaults(container: Container): Container {
  return { ...container, ports: container.ports?.map((port) => ({ protocol: 'TCP', ...port })) };
}

/**
 * What expressions see. It leaves out what differs between the calls for one pod, and fills in the
 * defaults that are most often read, so that a manifest from a file selects as its pod will.
 */
export function podVariables(
  { metadata, spec }: Pod,
  namespace: NamespaceInfo,
  workload: Workload,
): Record<string, unknown> {
  return {
    pod: toCel({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        name: chosenName(metadata ?? {}),
        generateName: metadata?.generateName,
        namespace: namespace.name,
        labels: metadata?.labels ?? {},
        annotations: metadata?.annotations ?? {},
        ownerReferences: metadata?.ownerReferences,
      },
      spec: {
        ...spec,
        serviceAccountName: spec.serviceAccountName ?? spec.serviceAccount ?? 'default',
        restartPolicy: spec.restartPolicy ?? 'Always',
        containers: spec.containers.map(withDefaults),
        initContainers: spec.initContainers?.map(withDefaults),
      },
    }),
    namespaceObject: toCel({ apiVersion: 'v1', kind: 'Namespace', metadata: namespace }),
    workload,
  };
}
