import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** Below the range of outgoing connections, one of which could take a restarting child's port. */
const RANGE = { first: 20_000, blocks: 120, blockSize: 100 };

async function tryListen(port: number): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
    return server;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined;
    throw error;
  }
}

/** Ports that no other sandbox will take: whoever listens on a block's first port owns the block. */
export class PortBlock {
  readonly first: number;
  readonly #claim: Server;
  #last: number;

  private constructor(first: number, claim: Server) {
    this.first = this.#last = first;
    this.#claim = claim;
  }

  static async claim(preferred?: number): Promise<PortBlock> {
    const start = randomInt(RANGE.blocks);
    const others = Array.from({ length: RANGE.blocks }, (_, step) => {
      return RANGE.first + ((start + step) % RANGE.blocks) * RANGE.blockSize;
    });
    for (const first of preferred ? [preferred, ...others] : others) {
      const claim = await tryListen(first);
      if (claim) return new PortBlock(first, claim);
    }
    throw new Error('no port is free on the loopback address');
  }

  async next(): Promise<number> {
    for (let port = ++this.#last; port < this.first + RANGE.blockSize; port = ++this.#last) {
      const probe = await tryListen(port);
      if (!probe) continue;
      await once(probe.close(), 'close');
      return port;
    }
    throw new Error(`a sandbox has only ${RANGE.blockSize} ports`);
  }

  release(): void {
    this.#claim.close();
  }
}
