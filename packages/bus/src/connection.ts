import { connect, Events, type NatsConnection } from 'nats';
import { type Log, messageOf, pause, setting, type Settings } from '@pillion/runtime';

const NATS_URL = /^((nats|tls):\/\/)?([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?\/?$/i;

export const busSettings = {
  natsUrl: setting
    .text()
    .transform((urls) => urls.split(/[\s,]+/).map((url) => url.replace(/\/$/, '')))
    .refine(
      (urls) => urls.every((url) => NATS_URL.test(url)),
      'must be addresses such as nats://host:4222, with no credentials in them',
    )
    .prefault('nats://127.0.0.1:4222')
    .describe('NATS servers, separated by commas'),
  natsUser: setting.text().optional().describe('NATS user'),
  natsPassword: setting.text().optional().describe('NATS password'),
  natsCaFile: setting.file().optional().describe("CA of NATS's certificate; makes TLS a must"),
};
export type BusSettings = Settings<typeof busSettings>;

export class BusUnavailableError extends Error {
  override name = 'BusUnavailableError';
}

const RECONNECT_MS = 250;

/** A connection to NATS that is made in the background, and never given up. */
export class Bus {
  /** Resolves at the first connection. Subscriptions on it survive reconnections. */
  readonly established: Promise<NatsConnection>;
  readonly #log: Log;
  readonly #closing = new AbortController();
  readonly #listeners = new Set<() => void>();
  #connection: NatsConnection | undefined;
  #connected = false;

  constructor(service: string, settings: BusSettings, log: Log) {
    this.#log = log;
    this.established = new Promise((resolve) => void this.#run(service, settings, resolve));
  }

  get connected(): boolean {
    return this.#connected;
  }

  /** Throws while disconnected, since NATS would lose what is sent without a word. */
  get connection(): NatsConnection {
    if (this.#connected && this.#connection) return this.#connection;
    throw new BusUnavailableError('NATS is not connected');
  }

  /** Calls the listener after each connection and reconnection. */
  onConnect(listener: () => void): void {
    this.#listeners.add(listener);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#connection?.close();
  }

  async #run(
    service: string,
    settings: BusSettings,
    established: (connection: NatsConnection) => void,
  ): Promise<void> {
    const connection = await this.#dial(service, settings);
    if (!connection || this.#closing.signal.aborted) return connection?.close();
    this.#connection = connection;
    established(connection);
    this.#up();
    void connection.closed().then((cause) => {
      this.#connected = false;
      // Its subscriptions are gone for good, so the process must start again.
      if (!this.#closing.signal.aborted) throw new BusUnavailableError('NATS hung up', { cause });
    });
    for await (const { type, data } of connection.status()) {
      if (type === Events.Reconnect) this.#up();
      if (type === Events.Error) this.#log.error({ problem: data }, 'NATS reported an error');
      if (type === Events.Disconnect) {
        this.#connected = false;
        this.#log.warn('disconnected from NATS');
      }
    }
  }

  async #dial(service: string, settings: BusSettings): Promise<NatsConnection | undefined> {
    let reported = '';
    while (!this.#closing.signal.aborted) {
      try {
        return await connect({
          name: `pillion-${service}`,
          servers: settings.natsUrl,
          user: settings.natsUser,
          pass: settings.natsPassword,
          tls: settings.natsCaFile ? { caFile: settings.natsCaFile } : undefined,
          // Each service's NATS user may read only its own replies.
          inboxPrefix: `_INBOX.pillion.${service}`,
          maxReconnectAttempts: -1,
          ignoreAuthErrorAbort: true,
          reconnectTimeWait: RECONNECT_MS,
          reconnectJitterTLS: RECONNECT_MS,
          timeout: 2000,
          // A frozen server is left within two seconds.
          pingInterval: 500,
          maxPingOut: 3,
          noAsyncTraces: true,
        });
      } catch (error) {
        const problem = messageOf(error);
        if (problem !== reported) this.#log.warn({ problem }, 'cannot connect to NATS yet');
        reported = problem;
        await pause(RECONNECT_MS, this.#closing.signal);
      }
    }
    return undefined;
  }

  #up(): void {
    this.#connected = true;
    this.#log.info({ server: this.#connection?.getServer() }, 'connected to NATS');
    for (const listener of this.#listeners) listener();
  }
}
