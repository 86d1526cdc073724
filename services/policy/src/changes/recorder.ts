import { hash } from 'node:crypto';
import type { ObjectMeta } from '@pillion/api';
import type { Backlog } from '../backlog.ts';
import type { Journal, Observation } from './journal.ts';
import { fingerprintOf, type State } from './states.ts';

/** Passes to the journal what changed in one kind of object. */
class Collection {
  readonly #present = new Map<string, Observation>();
  /** The point up to which `#present` is complete. */
  #asOf: Pick<Observation, 'resourceVersion' | 'time'> | undefined;

  constructor(
    readonly name: string,
    readonly journal: Journal,
    readonly backlog: Backlog,
  ) {}

  listed(objects: [ObjectMeta, State | undefined][], resourceVersion: string): void {
    this.#present.clear();
    for (const [metadata, state] of objects) this.#observe(metadata, state);
    this.#asOf = { resourceVersion, time: new Date().toISOString() };
    this.reconcile();
  }

  saw(metadata: ObjectMeta, state: State | undefined): void {
    const before = this.#present.get(this.#keyOf(metadata))?.state;
    const seen = this.#observe(metadata, state);
    this.#asOf = { resourceVersion: seen.resourceVersion, time: seen.time };
    if (fingerprintOf(before) !== fingerprintOf(state))
      this.backlog.add(() => this.journal.note(seen));
  }

  /** Compares everything with the ledger, which finds what changed while no replica was watching. */
  reconcile(): void {
    const [present, asOf] = [new Map(this.#present), this.#asOf];
    if (!asOf) return;
    let left: Observation[] | undefined;
    this.backlog.add(async () => {
      left ??= [
        ...present.values(),
        ...(await this.journal.keys(this.name))
          .filter((key) => !present.has(key))
          .map((key) => ({ key, state: undefined, ...asOf })),
      ];
      for (let seen; (seen = left.at(-1)); left.pop()) await this.journal.note(seen);
    });
  }

  #observe(metadata: ObjectMeta, state: State | undefined): Observation {
    const { resourceVersion = '0' } = metadata;
    const seen = {
      key: this.#keyOf(metadata),
      state,
      resourceVersion,
      time: new Date().toISOString(),
    };
    if (state) this.#present.set(seen.key, seen);
    else this.#present.delete(seen.key);
    return seen;
  }

  /** A hash, since a key is part of a subject and a name may hold dots. */
  #keyOf({ namespace = '', name }: ObjectMeta): string {
    return `${this.name}.${hash('sha256', `${namespace}/${name}`).slice(0, 32)}`;
  }
}

/** Writes the `policy` and `namespace` records. */
export class ChangeRecorder {
  readonly #collections: Collection[] = [];

  constructor(
    readonly journal: Journal,
    readonly backlog: Backlog,
  ) {}

  collection(name: string): Collection {
    const collection = new Collection(name, this.journal, this.backlog);
    this.#collections.push(collection);
    return collection;
  }

  reconcile(): void {
    for (const collection of this.#collections) collection.reconcile();
  }
}
