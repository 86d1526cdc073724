import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';

/** A loopback TCP proxy that can be cut or stalled. With several targets, it is a balancer. */
export class Link {
  readonly #targets: number[];
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ noDelay: true }, (client) => this.#accept(client));
  #state: 'open' | 'cut' | 'stalled' = 'open';
  #turn = 0;

  private constructor(targets: number[]) {
    this.#targets = targets;
  }

  static async to(...ports: (number | string)[]): Promise<Link> {
    const link = new Link(ports.map(Number));
    await once(link.#server.listen(0, '127.0.0.1'), 'listening');
    return link;
  }

  get port(): number {
    return this.#server.address().port;
  }

  /** Resets every connection, and each new one. */
  cut(): void {
    this.#state = 'cut';
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Passes nothing on, and closes nothing. */
  stall(): void {
    this.#state = 'stalled';
    for (const socket of this.#sockets) socket.pause();
  }

  /** Lets new connections through. Stalled ones go on, unless they are to stay silent for ever. */
  mend({ revive = true } = {}): void {
    this.#state = 'open';
    if (revive) for (const socket of this.#sockets) socket.resume();
  }

  close(): void {
    this.cut();
    this.#server.close();
  }

  #accept(client: Socket, triesLeft = this.#targets.length): void {
    if (this.#state === 'cut' || triesLeft === 0) return void client.destroy();
    const port = this.#targets[this.#turn++ % this.#targets.length];
    const server = connect({ port, host: '127.0.0.1', noDelay: true });
    const tryNext = () => this.#accept(client, triesLeft - 1);
    client.on('error', () => {});
    server.once('error', tryNext).once('connect', () => {
      server.off('error', tryNext).on('error', () => {});
      if (client.destroyed || this.#state === 'cut')
        return [client, server].forEach((each) => each.destroy());
      this.#forward(client, server);
      this.#forward(server, client);
    });
  }

  #forward(from: Socket, to: Socket): void {
    this.#sockets.add(from);
    from.on('data', (chunk) => to.write(chunk));
    from.on('close', () => {
      this.#sockets.delete(from);
      if (!to.destroyed) to.end(() => to.destroy());
    });
    if (this.#state === 'stalled') from.pause();
  }
}
