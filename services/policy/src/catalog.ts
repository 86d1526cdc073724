import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { NamespaceInfo, Policy, PolicyKind } from '@pillion/api';
import { type CompiledPolicy, compilePolicy } from '@pillion/engine';

export interface Entry {
  object: Policy;
  compiled: CompiledPolicy;
}

/** Where cluster policies are filed, beside each namespace's own. */
export const CLUSTER = '';

interface Changes {
  /** A revision appeared, was replaced or went. */
  revision: [before: CompiledPolicy | undefined, after: CompiledPolicy | undefined];
  /** A policy's object was stored anew, whether or not its spec changed. */
  stored: [policy: CompiledPolicy];
  namespace: [name: string];
}

/** The policies and namespaces as last seen. */
export class Catalog extends EventEmitter<Changes> {
  readonly #homes = new Map<string, Map<string, Entry>>();
  readonly #namespaces = new Map<string, NamespaceInfo>();

  get entries(): Entry[] {
    return [...this.#homes.values()].flatMap((home) => [...home.values()]);
  }

  namespace(name: string): NamespaceInfo | undefined {
    return this.#namespaces.get(name);
  }

  entry({ namespace = CLUSTER, name }: { namespace?: string; name: string }): Entry | undefined {
    return this.#homes.get(namespace)?.get(name);
  }

  /** A namespace's own policies, or the cluster's. */
  policiesIn(home: string): CompiledPolicy[] {
    return [...(this.#homes.get(home)?.values() ?? [])].map(({ compiled }) => compiled);
  }

  policiesOf(kind: PolicyKind): CompiledPolicy[] {
    if (kind === 'ClusterSidecarPolicy') return this.policiesIn(CLUSTER);
    return [...this.#homes.keys()].flatMap((home) =>
      home === CLUSTER ? [] : this.policiesIn(home),
    );
  }

  setPolicy({ kind, metadata, spec, status }: Policy): void {
    const { name, namespace, uid, generation, resourceVersion } = metadata;
    const old = this.entry(metadata);
    const isSame = old !== undefined && isDeepStrictEqual(old.object.spec, spec);
    const object = {
      kind,
      metadata: { name, namespace, uid, generation, resourceVersion },
      spec: isSame ? old.object.spec : spec,
      status,
    };
    const compiled = isSame ? old.compiled : compilePolicy(object);
    const home = this.#homes.get(namespace ?? CLUSTER) ?? new Map<string, Entry>();
    this.#homes.set(namespace ?? CLUSTER, home.set(name, { object, compiled }));
    if (!isSame) this.emit('revision', old?.compiled, compiled);
    this.emit('stored', compiled);
  }

  deletePolicy({ namespace = CLUSTER, name }: { namespace?: string; name: string }): void {
    const home = this.#homes.get(namespace);
    const old = home?.get(name);
    home?.delete(name);
    if (home?.size === 0) this.#homes.delete(namespace);
    if (old) this.emit('revision', old.compiled, undefined);
  }

  replacePolicies(kind: PolicyKind, policies: Policy[]): void {
    const listed = new Set(
      policies.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`),
    );
    for (const old of this.policiesOf(kind)) {
      if (!listed.has(`${old.namespace}/${old.name}`)) this.deletePolicy(old);
    }
    for (const policy of policies) this.setPolicy(policy);
  }

  setNamespace(namespace: NamespaceInfo): void {
    this.#namespaces.set(namespace.name, namespace);
    this.emit('namespace', namespace.name);
  }

  deleteNamespace(name: string): void {
    this.#namespaces.delete(name);
    this.emit('namespace', name);
  }

  replaceNamespaces(namespaces: NamespaceInfo[]): void {
    this.#namespaces.clear();
    for (const namespace of namespaces) this.setNamespace(namespace);
  }
}
