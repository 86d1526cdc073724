/** Of all the reviews that a replica holds, most of which wait unparsed. */
export const HELD_BYTES = 64 * 1024 ** 2;
/** Of those being answered. Parsed, a review takes several times as much. */
export const PARSED_BYTES = 32 * 1024 ** 2;
/**
 * A namespace may hold this many times what is still free: eight ninths when it is alone. So there
 * is always room for one more namespace.
 */
const GREED = 8;

interface Held {
  reviews: number;
  bytes: number;
}

/** `left` is what would be free afterwards. */
const fits = (own: number, left: number): boolean => left >= 0 && own <= GREED * (left + 1);

/** Bounds reviews by their number and size, and shares that room between namespaces. */
export class Capacity {
  readonly #mostReviews: number;
  readonly #mostBytes: number;
  readonly #all: Held = { reviews: 0, bytes: 0 };
  readonly #byNamespace = new Map<string, Held>();

  constructor(mostReviews: number, mostBytes: number) {
    this.#mostReviews = mostReviews;
    this.#mostBytes = mostBytes;
  }

  get inFlight(): number {
    return this.#all.reviews;
  }

  /** Returns the function that gives the room back, or nothing if there is none. */
  take(namespace: string, bytes: number): (() => void) | undefined {
    const all = this.#all;
    const own = this.#byNamespace.get(namespace) ?? { reviews: 0, bytes: 0 };
    if (!fits(own.reviews, this.#mostReviews - all.reviews - 1)) return undefined;
    if (!fits(own.bytes, this.#mostBytes - all.bytes - bytes)) return undefined;
    const add = (sign: 1 | -1): void => {
      for (const held of [own, all]) {
        held.reviews += sign;
        held.bytes += sign * bytes;
      }
      if (own.reviews > 0) this.#byNamespace.set(namespace, own);
      else this.#byNamespace.delete(namespace);
    };
    add(1);
    return () => add(-1);
  }
}
