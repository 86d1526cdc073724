import { hash } from 'node:crypto';
import type { NamespaceInfo } from '@pillion/api';
import { type CompiledPolicy, isInScope } from '@pillion/engine';
import { type Catalog, CLUSTER } from './catalog.ts';

/** Policies under an id that stands for exactly these revisions, on every replica. */
export interface NamedSet {
  id: string;
  members: CompiledPolicy[];
  names: Set<string>;
}

export function nameSet(policies: CompiledPolicy[]): NamedSet {
  const members = policies.toSorted((a, b) => (a.kind + a.name < b.kind + b.name ? -1 : 1));
  const refs = members.map(({ kind, namespace, name, revision }) => [
    kind,
    namespace,
    name,
    revision,
  ]);
  const id = hash('sha256', JSON.stringify(refs), 'base64url').slice(0, 24);
  return { id, members, names: new Set(members.map(({ name }) => name)) };
}

const NONE = nameSet([]);

/**
 * The policies in each namespace's scope, worked out when first asked for. They come as three sets,
 * so that the one that covers every namespace is named, sent and indexed only once.
 */
export class Scopes {
  readonly #catalog: Catalog;
  #cluster: { everywhere: NamedSet; selective: CompiledPolicy[] } | undefined;
  #selected = new WeakMap<NamespaceInfo, NamedSet>();
  readonly #shared = new Map<string, NamedSet>();
  readonly #own = new Map<string, NamedSet>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
    catalog.on('revision', (before, after) => {
      const namespace = (before ?? after)?.namespace;
      if (namespace) return void this.#own.delete(namespace);
      this.#cluster = undefined;
      this.#selected = new WeakMap();
      this.#shared.clear();
    });
    catalog.on('namespace', (name) => this.#own.delete(name));
  }

  of(namespace: NamespaceInfo): NamedSet[] {
    const { everywhere, selective } = (this.#cluster ??= this.#splitCluster());
    let selected = this.#selected.get(namespace);
    if (!selected) {
      selected = this.#share(nameSet(selective.filter((policy) => isInScope(policy, namespace))));
      this.#selected.set(namespace, selected);
    }
    let own = this.#own.get(namespace.name);
    if (!own) {
      const policies = this.#catalog.policiesIn(namespace.name);
      own = policies.length > 0 ? nameSet(policies) : NONE;
      this.#own.set(namespace.name, own);
    }
    return [everywhere, selected, own].filter(({ members }) => members.length > 0);
  }

  #share(set: NamedSet): NamedSet {
    if (!this.#shared.has(set.id)) this.#shared.set(set.id, set);
    return this.#shared.get(set.id) ?? set;
  }

  #splitCluster(): { everywhere: NamedSet; selective: CompiledPolicy[] } {
    const all = this.#catalog.policiesIn(CLUSTER);
    return {
      everywhere: nameSet(all.filter(({ namespaceSelector }) => namespaceSelector.length === 0)),
      selective: all.filter(({ namespaceSelector }) => namespaceSelector.length > 0),
    };
  }
}
