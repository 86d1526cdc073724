import type { AuditRecord } from '@pillion/api';
import { type Bus, Ledger, publishRecord } from '@pillion/bus';
import { recordsOf } from './records.ts';
import { fingerprintOf, type State } from './states.ts';

export interface Observation {
  key: string;
  state: State | undefined;
  resourceVersion: string;
  time: string;
}

/** The last observation that was recorded. It is still `unpublished` if its replica died just then. */
interface Entry extends Observation {
  unpublished?: { before?: State };
}

/** No replica's view lags another's by more than its watch can, with room for unequal clocks. */
const LONGEST_LAG_MS = 5 * 60_000;
/** A gone object's entry only has to outlast a lagging replica's backlog. */
const KEEP_GONE_MS = 7 * 24 * 3_600_000;

function isOvertaken(seen: Observation, entry: Entry): boolean {
  // A higher version from long before is from before a restore of etcd.
  const isFromOldTimeline = Date.parse(seen.time) - Date.parse(entry.time) > LONGEST_LAG_MS;
  return BigInt(seen.resourceVersion) <= BigInt(entry.resourceVersion) && !isFromOldTimeline;
}

/**
 * Turns what all replicas observe into one history. Whichever is first to move an object's entry in
 * the ledger has the change, and the entry holds it until its records are in the stream.
 */
export class Journal {
  readonly #bus: Bus;
  readonly #replicas: number;
  #ledger: Ledger<Entry> | undefined;

  constructor(bus: Bus, replicas: number) {
    this.#bus = bus;
    this.#replicas = replicas;
  }

  keys(collection: string): Promise<string[]> {
    return this.#withLedger((ledger) => ledger.keys(collection));
  }

  note(seen: Observation): Promise<void> {
    return this.#withLedger(async (ledger) => {
      for (;;) {
        const { value: entry, version } = await ledger.read(seen.key);
        if (entry?.unpublished) {
          const { unpublished, ...published } = entry;
          await this.#publish(
            recordsOf({ ...entry, before: unpublished.before, after: entry.state }),
          );
          await ledger.replace(seen.key, published, version);
        } else if (fingerprintOf(entry?.state) === fingerprintOf(seen.state)) {
          const isLongGone =
            entry && !entry.state && Date.now() - Date.parse(entry.time) > KEEP_GONE_MS;
          if (isLongGone) await ledger.forget(seen.key, version);
          return;
        } else if (entry && isOvertaken(seen, entry)) {
          return;
        } else {
          await ledger.replace(
            seen.key,
            { ...seen, unpublished: { before: entry?.state } },
            version,
          );
        }
      }
    });
  }

  async #publish(records: AuditRecord[]): Promise<void> {
    for (const record of records) await publishRecord(this.#bus, record, { timeoutMs: 2000 });
  }

  async #withLedger<T>(work: (ledger: Ledger<Entry>) => Promise<T>): Promise<T> {
    try {
      return await work((this.#ledger ??= await Ledger.open(this.#bus, this.#replicas)));
    } catch (error) {
      // NATS may have lost its storage, and opening again makes the bucket again.
      this.#ledger = undefined;
      throw error;
    }
  }
}
