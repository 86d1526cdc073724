import type { Container, Pod } from '@pillion/api';
import { formatMilli, milli } from '../quantity.ts';

/** As the API server adds it up: sidecars run beside all that starts after them. */
function requested(resource: string, initContainers: Container[], containers: Container[]): number {
  const of = ({ resources }: Container): number =>
    milli(resources?.requests?.[resource] ?? resources?.limits?.[resource]) || 0;
  let running = 0;
  let peak = 0;
  for (const container of initContainers) {
    if (container.restartPolicy === 'Always') running += of(container);
    else peak = Math.max(peak, running + of(container));
  }
  return Math.max(
    peak,
    containers.reduce((sum, container) => sum + of(container), running),
  );
}

/** Says so if the pod fits its pod-level resources as it is, and not with these init containers. */
export function lackOfRoom({ spec }: Pod, initContainers: Container[]): string | undefined {
  const { requests, limits } = spec.resources ?? {};
  for (const resource of ['cpu', 'memory']) {
    const before = requested(resource, spec.initContainers ?? [], spec.containers);
    // Given only limits, the API server makes the pod's request what its containers ask for.
    const fallback = limits ? before || milli(limits[resource]) : NaN;
    const room = requests?.[resource] === undefined ? fallback : milli(requests[resource]);
    const after = requested(resource, initContainers, spec.containers);
    if (before <= room && after > room) {
      return `its containers would request ${formatMilli(after)} of ${resource}, and spec.resources.requests.${resource} is ${formatMilli(room)}; raise that`;
    }
  }
  return undefined;
}
