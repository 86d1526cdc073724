/** How far behind the API server this replica may be: as far as the slowest of its watches. */
export class Freshness {
  readonly #asOf = new Map<string, number>();
  readonly #limitSeconds: number;

  constructor(limitSeconds: number) {
    this.#limitSeconds = limitSeconds;
  }

  /** Adds a watch, and returns the function by which it reports contact. */
  track(watch: string): (asOf: number) => void {
    this.#asOf.set(watch, -Infinity);
    return (asOf) => this.#asOf.set(watch, asOf);
  }

  /** Infinite until every watch has synced. */
  get ageSeconds(): number {
    return (performance.now() - Math.min(...this.#asOf.values())) / 1000;
  }

  get problem(): string | undefined {
    const age = this.ageSeconds;
    if (age <= this.#limitSeconds) return undefined;
    return age === Infinity
      ? 'not yet synced with the API server'
      : `no contact with the API server for ${Math.round(age)} s`;
  }
}
