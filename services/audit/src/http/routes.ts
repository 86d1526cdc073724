import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { feedQuery, pageQuery, parseQuery, QueryError, statsQuery } from '@pillion/api';
import type { Database } from '../store/database.ts';
import { lastArrival, readNamespaces, readPage, readRecord } from '../store/reader.ts';
import type { Scope } from '../store/selection.ts';
import { readStats } from '../store/stats.ts';
import type { Authenticate, Caller } from './access.ts';
import { cursorOf, positionOf } from './cursor.ts';
import { feedEvents } from './feed.ts';
import { HttpError } from './http-error.ts';

const JSON_TYPE = 'application/json; charset=utf-8';
const MOST_FEEDS = 200;

export function addRoutes(
  app: FastifyInstance,
  database: Database,
  authenticate: Authenticate,
): void {
  const callerOf = (request: FastifyRequest): Promise<Caller> =>
    authenticate(request.headers.authorization);
  const scopeOf = (caller: Caller, { namespace }: { namespace?: string }): Promise<Scope> =>
    caller.scope(namespace, () => readNamespaces(database));

  app.get('/v1/records', async (request, reply) => {
    const caller = await callerOf(request);
    const { limit, cursor, ...filters } = parseQuery(pageQuery, request.query as object);
    const before = cursor === undefined ? undefined : positionOf(cursor);
    const scope = await scopeOf(caller, filters);
    const { bodies, next } = await readPage(database, { filters, scope, limit, before });
    const nextCursor = JSON.stringify(next ? cursorOf(next) : null);
    return reply.type(JSON_TYPE).send(`{"items":[${bodies.join()}],"nextCursor":${nextCursor}}`);
  });

  app.get('/v1/records/:id', async (request, reply) => {
    const caller = await callerOf(request);
    const [parameter] = Object.keys(request.query as object);
    if (parameter !== undefined)
      throw new QueryError(parameter, 'is not a parameter; there are none');
    const found = await readRecord(database, (request.params as { id: string }).id);
    // Another tenant's record is not said to exist.
    if (found && (await caller.maySee(found.namespace)))
      return reply.type(JSON_TYPE).send(found.body);
    throw new HttpError(404, 'there is no record with this id that you may see');
  });

  app.get('/v1/stats', async (request) => {
    const caller = await callerOf(request);
    const query = parseQuery(statsQuery, request.query as object);
    return readStats(database, query, await scopeOf(caller, query), Date.now());
  });

  let feeds = 0;
  app.get('/v1/feed', { exposeHeadRoute: false }, async (request, reply) => {
    const closed = new AbortController();
    reply.raw.on('close', () => closed.abort());
    let caller = await callerOf(request);
    const resumed = request.headers['last-event-id'];
    const parameters = { ...(request.query as object), ...(resumed && { after: resumed }) };
    const { after, ...filters } = parseQuery(feedQuery, parameters);
    await scopeOf(caller, filters);
    const last = await lastArrival(database);
    if (feeds >= MOST_FEEDS) throw new HttpError(429, `${MOST_FEEDS} live feeds are open already`);

    const events = feedEvents(database, {
      filters,
      after: Math.min(after ?? last, last),
      async caller() {
        const renewed = await callerOf(request);
        if (renewed !== caller) await scopeOf(renewed, filters);
        return (caller = renewed);
      },
      signal: closed.signal,
    });
    feeds++;
    const stream = Readable.from(events, { objectMode: false }).on('close', () => feeds--);
    return reply.type('text/event-stream').header('x-accel-buffering', 'no').send(stream);
  });
}
