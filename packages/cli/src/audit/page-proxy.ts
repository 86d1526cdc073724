import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { UsageError } from '../failure.ts';
import type { AuditClient } from './client.ts';

/** The page's own files, which hold no records. */
const PUBLIC = /^\/(\w+\.\w+)?(\?|$)/;

const digest = (text = ''): Buffer => createHash('sha256').update(text).digest();

/**
 * Serves the audit service on loopback, and returns the page's address. The browser never gets the
 * cluster's token, only a key that works on this port until this process ends.
 */
export async function servePage(
  client: AuditClient,
  query: Record<string, string>,
  port: number,
): Promise<string> {
  const key = randomBytes(24).toString('base64url');

  async function relay(
    { url = '/', headers }: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const fail = (statusCode: number, message: string): void => {
      if (response.headersSent) return void response.destroy();
      response.writeHead(statusCode, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ statusCode, message }));
    };
    if (
      !PUBLIC.test(url) &&
      !timingSafeEqual(digest(headers.authorization), digest(`Bearer ${key}`))
    ) {
      return fail(401, 'open the address that `pillion audit ui` printed');
    }
    const closed = new AbortController();
    response.on('close', () => response.writableFinished || closed.abort());
    try {
      const answer = await client.send(url, closed.signal);
      await pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers));
    } catch (error) {
      fail(502, (error as Error).message);
    }
  }

  const server = createServer((request, response) => void relay(request, response));
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: Error) => {
    throw new UsageError(`--port cannot be used: ${error.message}`);
  });
  const url = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/#token=${key}`);
  url.search = new URLSearchParams(query).toString();
  return url.href;
}
