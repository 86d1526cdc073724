import * as z from 'zod';
import { feedQuery, pageQuery, recordSchema, statsQuery, statsSchema } from '@pillion/api';

const problem = z.object({
  statusCode: z.int(),
  message: z.string(),
  parameter: z.string().optional().describe('The parameter at fault, in a 400.'),
});

const FAILURES = {
  400: 'A parameter is unknown or has a bad value.',
  401: 'There is no token, or the cluster does not accept it.',
  403: 'RBAC does not let the caller list records.audit.pillion.dev here.',
  503: 'The database, or the API server that checks access, cannot be reached.',
};

const reference = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
const json = (schema: object): object => ({ 'application/json': { schema } });

function parametersOf(query: z.ZodObject): object[] {
  const { properties = {} } = z.toJSONSchema(query, { io: 'input' });
  return Object.entries(properties).map(([name, property]) => {
    const { description, ...schema } = property as z.core.JSONSchema.BaseSchema;
    return { name, in: 'query', description, schema };
  });
}

function operation(
  operationId: string,
  summary: string,
  parameters: object[],
  content: object,
  failures: Record<number, string> = {},
): object {
  const refusals = Object.entries({ ...FAILURES, ...failures }).map(
    ([status, description]) =>
      [status, { description, content: json(reference('Problem')) }] as const,
  );
  const responses = { 200: { description: summary, content }, ...Object.fromEntries(refusals) };
  return { get: { operationId, summary, parameters, responses } };
}

export function openApiDocument(): object {
  const page = {
    type: 'object',
    required: ['items', 'nextCursor'],
    properties: {
      items: { type: 'array', items: reference('Record') },
      nextCursor: { type: ['string', 'null'], description: 'Null on the last page.' },
    },
  };
  const schemas = Object.entries({
    Record: recordSchema,
    Stats: statsSchema,
    Problem: problem,
  }).map(([name, schema]) => [name, z.toJSONSchema(schema, { io: 'input' })] as const);
  return {
    openapi: '3.1.0',
    info: { title: "Pillion's audit trail", version: '1' },
    security: [{ kubernetes: [] }],
    paths: {
      '/v1/records': operation(
        'listRecords',
        'Records, newest first',
        parametersOf(pageQuery),
        json(page),
      ),
      '/v1/records/{id}': operation(
        'getRecord',
        'One record',
        [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }],
        json(reference('Record')),
        { 404: 'There is no such record that the caller may see.' },
      ),
      '/v1/stats': operation(
        'getStats',
        'Counts by time and by a field',
        parametersOf(statsQuery),
        json(reference('Stats')),
      ),
      '/v1/feed': operation(
        'followRecords',
        'A `record` event for each record as it is stored, and a `position` event as a heartbeat',
        parametersOf(feedQuery),
        { 'text/event-stream': { schema: { type: 'string' } } },
        { 429: 'Too many feeds are open.' },
      ),
    },
    components: {
      securitySchemes: { kubernetes: { type: 'http', scheme: 'bearer' } },
      schemas: Object.fromEntries(schemas),
    },
  };
}
