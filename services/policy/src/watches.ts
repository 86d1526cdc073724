import { type KubeObject, namespaceInfo, type Policy, POLICY_KINDS } from '@pillion/api';
import {
  type KubeClient,
  listAndWatch,
  NAMESPACES,
  pathOf,
  policyResource,
  type Resource,
  type Watcher,
} from '@pillion/kube';
import { type Log, messageOf } from '@pillion/runtime';
import type { Catalog } from './catalog.ts';
import type { ChangeRecorder } from './changes/recorder.ts';
import { namespaceState, policyState, type State } from './changes/states.ts';
import type { Freshness } from './freshness.ts';

export interface Watching {
  kube: KubeClient;
  catalog: Catalog;
  recorder: ChangeRecorder;
  freshness: Freshness;
  /** Called whenever a watch proves to be up to date. */
  onContact: () => void;
  log: Log;
  signal: AbortSignal;
}

type Sink<T> = Pick<Watcher<T>, 'replaced' | 'changed' | 'deleted'>;

function follow<T extends KubeObject>(
  { kube, recorder, freshness, onContact, log, signal }: Watching,
  resource: Resource,
  stateOf: (object: T) => State | undefined,
  catalog: Sink<T>,
): Promise<void> {
  const { plural } = resource;
  const contact = freshness.track(plural);
  const changes = recorder.collection(plural);
  let reported = '';
  const watcher: Watcher<T> = {
    replaced(objects, resourceVersion) {
      catalog.replaced(objects, resourceVersion);
      changes.listed(
        objects.map((object) => [object.metadata, stateOf(object)]),
        resourceVersion,
      );
      log.info({ resource: plural, count: objects.length }, 'listed');
    },
    changed(object) {
      catalog.changed(object);
      changes.saw(object.metadata, stateOf(object));
    },
    deleted(object) {
      catalog.deleted(object);
      changes.saw(object.metadata, undefined);
    },
    current(asOf) {
      reported = '';
      contact(asOf);
      onContact();
    },
    failed(error) {
      const problem = messageOf(error);
      if (problem !== reported)
        log.warn({ resource: plural, problem }, 'the watch failed; renewing it');
      reported = problem;
    },
  };
  return listAndWatch(kube, pathOf(resource), watcher, { signal });
}

/** Keeps the catalog, and the record of changes, in step with the cluster. */
export async function watchCluster(watching: Watching): Promise<void> {
  const { catalog } = watching;
  await Promise.all([
    follow<KubeObject>(watching, NAMESPACES, namespaceState, {
      replaced: (namespaces) => catalog.replaceNamespaces(namespaces.map(namespaceInfo)),
      changed: (namespace) => catalog.setNamespace(namespaceInfo(namespace)),
      deleted: (namespace) => catalog.deleteNamespace(namespaceInfo(namespace).name),
    }),
    ...POLICY_KINDS.map((kind) =>
      follow<Policy>(watching, policyResource(kind), policyState, {
        replaced: (policies) => catalog.replacePolicies(kind, policies),
        changed: (policy) => catalog.setPolicy(policy),
        deleted: (policy) => catalog.deletePolicy(policy.metadata),
      }),
    ),
  ]);
}
