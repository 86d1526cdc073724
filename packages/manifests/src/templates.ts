import type { Pod, Schema } from '@pillion/api';
import type { Workload } from '@pillion/engine';
import type { FieldPath } from './input-error.ts';
import { insistOnNone, isRecord, type Manifest, problemsIn } from './manifest.ts';
import { typeProblems } from './schema/check.ts';
import { METADATA, TEXT, TEXT_MAP } from './schema/metadata.ts';
import { closestTo } from './schema/spelling.ts';

/** A pod, or the template from which a controller makes them. */
export interface PodTemplate {
  manifest: Manifest;
  /** Where it is in the manifest. */
  path: FieldPath;
  pod: Pod;
  /** The manifest itself, by kind and name. */
  owner: Workload;
  namespace: string | undefined;
}

const TEMPLATE = ['spec', 'template'];

/** With the API group, since other projects have a Job or a StatefulSet of their own. */
const HOMES = new Map<string, string[]>([
  ['Pod', []],
  ['ReplicationController', TEMPLATE],
  ['apps/StatefulSet', TEMPLATE],
  ...['Deployment', 'ReplicaSet', 'DaemonSet'].flatMap((kind): [string, string[]][] => [
    [`apps/${kind}`, TEMPLATE],
    [`extensions/${kind}`, TEMPLATE],
  ]),
  ['batch/Job', TEMPLATE],
  ['batch/CronJob', ['spec', 'jobTemplate', ...TEMPLATE]],
]);

const objectOf = (properties: Record<string, Schema>): Schema => ({ type: 'object', properties });

const listOf = (properties: Record<string, Schema>): Schema => ({
  type: 'array',
  items: objectOf(properties),
});

const CONTAINERS = listOf({
  name: TEXT,
  image: TEXT,
  env: listOf({ name: TEXT, value: TEXT }),
  ports: listOf({ containerPort: { type: 'integer' } }),
  volumeMounts: listOf({ name: TEXT, mountPath: TEXT }),
});

/** What the engine reads. The rest of a pod is the API server's to check. */
const POD = objectOf({
  metadata: METADATA,
  spec: objectOf({
    containers: CONTAINERS,
    initContainers: CONTAINERS,
    volumes: listOf({ name: TEXT }),
    imagePullSecrets: listOf({ name: TEXT }),
    nodeSelector: TEXT_MAP,
    hostNetwork: { type: 'boolean' },
    os: objectOf({ name: TEXT }),
  }),
});

function templateAt(manifest: Manifest, path: string[]): PodTemplate {
  const { value, kind } = manifest;
  const nested = path.reduceRight((inner, field) => objectOf({ [field]: inner }), POD);
  insistOnNone(
    manifest,
    typeProblems(value, objectOf({ ...nested.properties, metadata: METADATA })),
  );

  const found = path.reduce<unknown>((at, field) => (isRecord(at) ? at[field] : undefined), value);
  const { metadata, spec } = (found ?? {}) as Partial<Pod>;
  if (!spec?.containers?.length) {
    const field = [...path, 'spec', 'containers'];
    throw problemsIn(manifest, [{ path: field, message: 'a pod needs at least one container' }]);
  }
  // The API server works out managedFields afresh, and a controller names its own pods.
  const { managedFields, ...sent } = metadata ?? {};
  const { labels, annotations } = sent;
  const kept = path.length === 0 ? sent : { labels, annotations };
  const { name, generateName, namespace } = (value as Partial<Pod>).metadata ?? {};
  return {
    manifest,
    path,
    pod: { metadata: metadata && kept, spec },
    owner: { kind, name: name ?? generateName ?? '' },
    namespace: namespace || undefined,
  };
}

export function templatesIn(manifests: Manifest[]): PodTemplate[] {
  return manifests.flatMap((manifest) => {
    const group = manifest.apiVersion.replace(/[^/]*$/, '');
    const path = HOMES.get(group + manifest.kind);
    if (path) return [templateAt(manifest, path)];
    // Passing a misspelt workload through would look like a verdict on it.
    const kinds = [...HOMES.keys()].flatMap((key) =>
      key.replace(/[^/]*$/, '') === group ? [key.slice(group.length)] : [],
    );
    const meant = closestTo(manifest.kind.normalize('NFKC'), kinds);
    if (meant) throw problemsIn(manifest, [{ path: ['kind'], message: `did you mean ${meant}?` }]);
    return [];
  });
}
