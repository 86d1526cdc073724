import type { KubeObject } from '@pillion/api';
import { hasCode, type KubeClient, listAndWatch, NAMESPACES, pathOf } from '@pillion/kube';
import { until } from './until.ts';

const SERVICE_ACCOUNTS = { apiVersion: 'v1', plural: 'serviceaccounts' };

export async function createDefaultAccount(kube: KubeClient, namespace?: string): Promise<void> {
  try {
    await kube.create(pathOf(SERVICE_ACCOUNTS, { namespace }), { metadata: { name: 'default' } });
  } catch (error) {
    // The namespace is going, is gone, or has one.
    if (!hasCode(error, 403, 404, 409)) throw error;
  }
}

/** Stands in for the controller manager, without which the API server would reject every pod. */
export function provideDefaultAccounts(kube: KubeClient, signal: AbortSignal): void {
  const provide = ({ metadata }: KubeObject): void => {
    const create = (): Promise<void> => createDefaultAccount(kube, metadata.name);
    until(create, () => signal.aborted).catch(() => {});
  };
  void listAndWatch<KubeObject>(
    kube,
    pathOf(NAMESPACES),
    { replaced: (all) => all.forEach(provide), changed: provide, deleted() {}, failed() {} },
    { signal },
  );
}
