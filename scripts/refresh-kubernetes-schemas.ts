// Copies the Container and Volume schemas from the API server that kubectl points at.
// Run it against a new Kubernetes release, then `npm run generate`.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import type { Schema } from '../packages/api/src/index.ts';

type Published = Schema & { $ref?: string; allOf?: [Published] };

function fetchJson<T>(path: string): T {
  const options = { encoding: 'utf8', maxBuffer: Infinity } as const;
  return JSON.parse(execFileSync('kubectl', ['get', '--raw', path], options)) as T;
}

const { gitVersion } = fetchJson<{ gitVersion: string }>('/version');
const { schemas } = fetchJson<{ components: { schemas: Record<string, Published> } }>(
  '/openapi/v3/api/v1',
).components;

const stringMap: Schema = { type: 'object', additionalProperties: { type: 'string' } };

/** Types whose published form a CRD cannot hold. */
const REPLACED: Record<string, Schema> = {
  IntOrString: { 'x-kubernetes-int-or-string': true },
  // `x-kubernetes-int-or-string` would reject `cpu: 0.5`, which a pod takes. A CRD has no other
  // union, so this allows any type and then rules out all but numbers and strings.
  Quantity: {
    'x-kubernetes-preserve-unknown-fields': true,
    pattern: '^\\+?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$',
    minimum: 0,
    maxItems: 0,
    maxProperties: 0,
    not: { enum: [true, false, [], {}] },
  },
  // A volume claim template may have no other metadata.
  ObjectMeta: { type: 'object', properties: { annotations: stringMap, labels: stringMap } },
};

function resolve(name: string): Schema {
  const published = schemas[name];
  if (!published) throw new Error(`Kubernetes ${gitVersion} has no schema ${name}`);
  return REPLACED[name.slice(name.lastIndexOf('.') + 1)] ?? inline(published);
}

/** Keeps only the shape. Defaults would make a stored spec, and so its revision, differ from its file. */
function inline(published: Published): Schema {
  const reference = published.$ref ?? published.allOf?.[0].$ref;
  const { type, format, required, properties, items, additionalProperties } = published;
  if (reference) return resolve(reference.replace('#/components/schemas/', ''));
  return {
    type,
    format,
    enum: published.enum,
    required,
    properties:
      properties &&
      Object.fromEntries(Object.entries(properties).map(([key, value]) => [key, inline(value)])),
    items: items && inline(items),
    additionalProperties: additionalProperties && inline(additionalProperties),
  };
}

const copied = {
  kubernetes: gitVersion,
  Container: resolve('io.k8s.api.core.v1.Container'),
  Volume: resolve('io.k8s.api.core.v1.Volume'),
};
writeFileSync(
  'packages/api/src/crd/kubernetes-schemas.generated.json',
  `${JSON.stringify(copied, null, 1)}\n`,
);
