import { createInbox, type Msg, nanos } from 'nats';
import { type Log, messageOf, pause } from '@pillion/runtime';
import type { Bus } from './connection.ts';
import {
  changeLeader,
  CONSUMER,
  ensureStream,
  MESSAGE_BYTES,
  type StreamLimits,
  type StreamStatus,
  sweepLeftovers,
} from './record-streams.ts';
import { RECORD_STREAMS, type RecordStream, STANDBY_STREAM } from './subjects.ts';

/** Resolves once the messages are safe. If it rejects, they are delivered again. */
export type BatchHandler = (stream: string, messages: Uint8Array[]) => Promise<void>;

const BATCH = 500;
const IDLE_WAIT_MS = 1000;
/** How long a batch waits to fill, once there is a first message. */
const LINGER_MS = 100;
/** How long NATS may take to say that a pull has expired. */
const EXPIRY_GRACE_MS = 20;
const RETRY_MS = 500;
const CHECK_MS = 1000;
const SWEEP_MS = 5000;

/** Keeps the record streams in being, and hands over what is in them. */
export class RecordConsumer {
  /** What waits in each stream that is known to exist. */
  readonly backlog = new Map<string, StreamStatus>();
  readonly #bus: Bus;
  readonly #log: Log;
  readonly #signal: AbortSignal;
  #problem: string | undefined = 'the record streams are not made yet';

  constructor(bus: Bus, log: Log, signal: AbortSignal) {
    this.#bus = bus;
    this.#log = log;
    this.#signal = signal;
  }

  get problem(): string | undefined {
    return this.#problem;
  }

  /** Runs until the signal, so that the streams come back after NATS has lost its storage. */
  async keepStreams(limits: StreamLimits): Promise<void> {
    while (!this.#signal.aborted) {
      const before = this.#problem;
      try {
        for (const stream of Object.values(RECORD_STREAMS)) {
          this.backlog.set(stream.name, await ensureStream(this.#bus, stream, limits));
        }
        await this.#keepLeadersApart();
        this.#problem = undefined;
      } catch (error) {
        this.#problem = `the record streams cannot be used: ${messageOf(error)}`;
        if (this.#problem !== before && this.#bus.connected) this.#log.warn(this.#problem);
      }
      await pause(this.#problem ? CHECK_MS / 10 : CHECK_MS, this.#signal);
    }
  }

  /** Runs until the signal. */
  async consume(handle: BatchHandler): Promise<void> {
    const loops = Object.values(RECORD_STREAMS).flatMap((stream) => [
      // Twice: one batch is fetched and read while the other is written.
      this.#drain(stream, handle),
      this.#drain(stream, handle),
      this.#sweep(stream, handle),
    ]);
    await Promise.all(loops);
  }

  async #keepLeadersApart(): Promise<void> {
    const leaderOf = ({ name }: RecordStream): string | undefined => this.backlog.get(name)?.leader;
    const leader = leaderOf(STANDBY_STREAM);
    if (leader && leader === leaderOf(RECORD_STREAMS.admissions))
      await changeLeader(this.#bus, STANDBY_STREAM);
  }

  async #drain(stream: RecordStream, handle: BatchHandler): Promise<void> {
    while (!this.#signal.aborted) {
      try {
        const batch = await this.#pull(stream, 1, IDLE_WAIT_MS);
        if (batch.length === 0) continue;
        batch.push(...(await this.#pull(stream, BATCH - 1, LINGER_MS)));
        const contents = batch.map(({ data }) => data);
        await handle(stream.name, contents).catch((error: unknown) => {
          for (const message of batch) message.respond('-NAK');
          throw error;
        });
        for (const message of batch) message.respond();
      } catch (error) {
        this.#log.debug({ stream: stream.name, problem: messageOf(error) }, 'will pull again');
        await pause(RETRY_MS, this.#signal);
      }
    }
  }

  async #sweep(stream: RecordStream, handle: BatchHandler): Promise<void> {
    while (!this.#signal.aborted) {
      try {
        await sweepLeftovers(this.#bus, stream, (message) => handle(stream.name, [message]));
      } catch (error) {
        this.#log.debug({ stream: stream.name, problem: messageOf(error) }, 'will sweep again');
      }
      await pause(SWEEP_MS, this.#signal);
    }
  }

  /** The client's own `fetch` cannot wait for less than a second, or bound both count and bytes. */
  async #pull({ name }: RecordStream, batch: number, waitMs: number): Promise<Msg[]> {
    const { connection } = this.#bus;
    const reply = createInbox('_INBOX.pillion.audit');
    const request = { batch, max_bytes: 2 * MESSAGE_BYTES, expires: nanos(waitMs) };
    const subscription = connection.subscribe(reply, { max: batch });
    // NATS 2.9 does not say so at all if it finds out while delivering. Draining loses no message.
    const expiry = setTimeout(
      () => void subscription.drain().catch(() => {}),
      waitMs + EXPIRY_GRACE_MS,
    );
    const silence = setTimeout(() => subscription.unsubscribe(), waitMs + 2000);
    const messages: Msg[] = [];
    try {
      const subject = `$JS.API.CONSUMER.MSG.NEXT.${name}.${CONSUMER}`;
      connection.publish(subject, JSON.stringify(request), { reply });
      for await (const message of subscription) {
        // Only the status that ends a pull has no address to acknowledge to.
        if (message.reply) messages.push(message);
        else if (messages.length > 0 || message.headers?.code === 408) break;
        else throw new Error(`NATS answered ${message.headers?.status}`);
      }
      return messages;
    } finally {
      clearTimeout(expiry);
      clearTimeout(silence);
      subscription.unsubscribe();
    }
  }
}
