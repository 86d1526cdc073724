import { createHash } from 'node:crypto';
import { SpanStatusCode } from '@opentelemetry/api';
import { type BatchHandler, openRecord, UnreadableMessageError } from '@pillion/bus';
import { type Log, messageOf, startSpan } from '@pillion/runtime';
import type { Metrics } from './metrics.ts';
import type { Database } from './store/database.ts';
import { type Entry, entryOf } from './store/entry.ts';
import { setAside, storeEntries } from './store/writer.ts';

/** Far more than any policy's spec has, and far less than overflows a reader's stack. */
const DEEPEST = 64;
const utf8 = new TextDecoder();

function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => nestsDeeperThan(levels - 1, part));
}

function read(message: Uint8Array): { entry: Entry; traceparent?: string } {
  const { body, traceparent } = openRecord(utf8.decode(message));
  if (body.type === 'policy' && nestsDeeperThan(DEEPEST, body.spec)) {
    throw new UnreadableMessageError(`its spec nests deeper than ${DEEPEST} levels`);
  }
  return { entry: entryOf(body), traceparent };
}

/** Makes the handler that puts a batch of messages into the database. */
export function ingestInto(database: Database, metrics: Metrics, log: Log): BatchHandler {
  async function putAside(stream: string, message: Uint8Array, problem: string): Promise<void> {
    const id = createHash('sha256').update(message).digest('hex');
    const message_base64 = Buffer.from(message).toString('base64');
    if (await setAside(database, { id, time: Date.now(), stream, problem, message_base64 })) {
      metrics.unreadable.add(1);
      log.error({ stream, id, problem }, 'set aside a message that cannot be read');
    }
  }

  async function write(entries: Entry[], parents: string[]): Promise<void> {
    const attributes = { 'db.system.name': database.system, 'db.collection.name': 'records' };
    const spans = parents.map((parent) => {
      return startSpan('INSERT records', { parent, kind: 'CLIENT', attributes });
    });
    const started = performance.now();
    try {
      const news = await storeEntries(database, entries);
      metrics.writeSeconds.record((performance.now() - started) / 1000);
      metrics.stored.add(news.length);
      metrics.duplicates.add(entries.length - news.length);
      const oldest = Math.min(Date.now(), ...news.map(({ row }) => row.time));
      if (news.length > 0) metrics.delaySeconds.record((Date.now() - oldest) / 1000);
    } catch (error) {
      for (const span of spans) span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      for (const span of spans) span.end();
    }
  }

  let failure: string | undefined;
  return async (stream, messages) => {
    const entries: Entry[] = [];
    const parents: string[] = [];
    const unreadable = new Map<Uint8Array, string>();
    for (const message of messages) {
      try {
        const { entry, traceparent } = read(message);
        entries.push(entry);
        if (traceparent) parents.push(traceparent);
      } catch (error) {
        unreadable.set(message, messageOf(error));
      }
    }
    try {
      await write(entries, parents);
      for (const [message, problem] of unreadable) await putAside(stream, message, problem);
      if (failure) log.info('the database takes records again');
      failure = undefined;
    } catch (error) {
      metrics.writeFailures.add(1);
      const problem = messageOf(error);
      if (problem !== failure) log.error({ problem }, 'cannot write: records wait in the stream');
      failure = problem;
      throw error;
    }
  };
}
