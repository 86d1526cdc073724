import type { Pod } from '@pillion/api';
import { type Item, keyFieldOf } from './items.ts';

const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

function entry(field: string, key: string): string {
  const escape = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `k:${JSON.stringify({ [field]: key }).replace(ESCAPED_BY_GO, escape)}`;
}

/**
 * What the pod's author sent, as against what admission added since. The API server computes
 * `managedFields` before admission; without it, everything is taken to be the author's.
 */
export class Authorship {
  readonly known: boolean;
  readonly #managers: NonNullable<NonNullable<Pod['metadata']>['managedFields']>;

  constructor(pod: Pod) {
    this.#managers = pod.metadata?.managedFields ?? [];
    this.known = this.#managers.length > 0;
  }

  sent(item: Item): boolean {
    if (item.in === 'labels' || item.in === 'annotations') {
      return this.#sent(['f:metadata', `f:${item.in}`, `f:${item.key}`]);
    }
    const inList = [`f:${item.in}`, entry(keyFieldOf(item.in), item.key)];
    return 'container' in item
      ? this.sentContainer(item.container, ...inList)
      : this.#sent(['f:spec', ...inList]);
  }

  sentContainer(name: string, ...inside: string[]): boolean {
    return ['f:containers', 'f:initContainers'].some((list) =>
      this.#sent(['f:spec', list, entry('name', name), ...inside]),
    );
  }

  sentSpecField(field: string): boolean {
    return this.#sent(['f:spec', `f:${field}`]);
  }

  /** The places in the pod where `managedFields` gives an annotation to the author. */
  claimsOn(annotation: string): (string | number)[][] {
    const path = ['f:metadata', 'f:annotations', `f:${annotation}`];
    return this.#managers.flatMap((_, index) =>
      this.#lists(index, path) ? [['metadata', 'managedFields', index, 'fieldsV1', ...path]] : [],
    );
  }

  #sent(path: string[]): boolean {
    return !this.known || this.#managers.some((_, index) => this.#lists(index, path));
  }

  #lists(manager: number, path: string[]): boolean {
    return path.reduce((fields, step) => fields?.[step], this.#managers[manager]?.fieldsV1) != null;
  }
}
