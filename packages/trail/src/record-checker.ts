import type { RecordLine } from './export-format.ts';
import { digestOfRecord, type Item, type SealedLifetime } from './items.ts';
import type { Finding } from './answers.ts';

interface Place {
  checkpoint: number;
  seq: number;
  time: number;
}

type ItemOf<Kind> = Extract<Item, [Kind, ...unknown[]]>;

/** Far more than the pods of any cluster. Past it, the trail is damaged beyond listing. */
const MOST_PENDING = 1_000_000;

/** Records begin with their id, which saves parsing one that may be damaged. */
const idIn = (body: string): string => /^\{"id":("[^"]{1,128}")/.exec(body)?.[1] ?? 'no id';

/**
 * Compares records with the items of their checkpoints. A record can be superseded, or its pod can
 * end, long after it was sealed. So each such difference waits for the item that explains it.
 */
export class RecordChecker {
  count = 0;
  oldest: number | undefined;
  readonly #expiredBefore: number;
  readonly #report: (finding: Finding) => void;
  #checkpoint = 0;
  #items: readonly Item[] = [];
  readonly #expected = new Map<number, ItemOf<'record'>>();
  readonly #missing = new Map<number, Place>();
  readonly #lifetimes = new Map<number, Place & { lifetime: SealedLifetime }>();

  constructor(expiredBefore: number, report: (finding: Finding) => void) {
    this.#expiredBefore = expiredBefore;
    this.#report = report;
  }

  beginCheckpoint(number: number, items: readonly Item[]): void {
    [this.#checkpoint, this.#items] = [number, items];
    for (const item of items) if (item[0] === 'record') this.#expected.set(item[1], item);
  }

  addRecord({ seq, body, lifetime, fault }: RecordLine): void {
    this.count++;
    const expected = this.#expected.get(seq);
    if (!expected) {
      const message = `record ${seq} (${idIn(body)}) is in no checkpoint`;
      return this.#report({ code: 'RecordAdded', seq, message });
    }
    this.#expected.delete(seq);
    const [, , time, digest] = expected;
    const checkpoint = this.#checkpoint;
    this.oldest = Math.min(this.oldest ?? Infinity, time);
    const problem =
      digestOfRecord(body) === digest
        ? fault
        : `is not what was sealed${fault ? `, and ${fault}` : ''}`;
    if (problem) this.#reportAt({ checkpoint, seq, time }, 'RecordChanged', problem, idIn(body));
    if (lifetime) this.#lifetimes.set(seq, { checkpoint, seq, time, lifetime });
  }

  endCheckpoint(): void {
    const checkpoint = this.#checkpoint;
    for (const [, seq, time] of this.#expected.values()) {
      if (time >= this.#expiredBefore) this.#missing.set(seq, { checkpoint, seq, time });
    }
    for (const item of this.#items) this.#explain(item);
    this.#expected.clear();
    this.#items = [];
    if (this.#missing.size + this.#lifetimes.size > MOST_PENDING) this.finish();
  }

  /** Reports each difference that no item explained. */
  finish(): void {
    for (const place of this.#missing.values())
      this.#reportAt(place, 'RecordMissing', 'is missing');
    for (const place of this.#lifetimes.values()) this.#reportState(place);
    this.#missing.clear();
    this.#lifetimes.clear();
  }

  #explain([kind, seq, time, state, ended, until]: Item): void {
    const place = { checkpoint: this.#checkpoint, seq, time };
    const mayBeGone = time < this.#expiredBefore;
    if (kind === 'superseded' && !this.#missing.delete(seq) && !mayBeGone) {
      this.#reportAt(place, 'RecordAdded', 'was superseded, and has been put back');
    }
    if (kind !== 'lifetime' || this.#missing.has(seq)) return;
    // A lifetime never returns to an earlier value, so only its last item can match.
    const found = this.#lifetimes.get(seq);
    const stored = found?.lifetime;
    if (stored?.[0] === state && stored[1] === ended && stored[2] === until)
      this.#lifetimes.delete(seq);
    else if (!found && !mayBeGone) this.#reportState(place);
  }

  #reportState(place: Place): void {
    this.#reportAt(place, 'RecordChanged', "does not have its pod's state as it was sealed");
  }

  #reportAt(
    { checkpoint, seq, time }: Place,
    code: Finding['code'],
    problem: string,
    id?: string,
  ): void {
    const message = `record ${seq}${id ? ` (${id})` : ''} of ${new Date(time).toJSON()}, in checkpoint ${checkpoint}, ${problem}`;
    this.#report({ code, checkpoint, seq, message });
  }
}
