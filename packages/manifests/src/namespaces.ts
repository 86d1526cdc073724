import type { KubeObject, NamespaceInfo, StringMap } from '@pillion/api';
import { insistOnNone, type Manifest } from './manifest.ts';
import { typeProblems } from './schema/check.ts';
import { METADATA } from './schema/metadata.ts';

/** Kubernetes reads `key:` with no value as an empty string. */
function textMap(map: StringMap | null | undefined): StringMap {
  return Object.fromEntries(Object.entries(map ?? {}).map(([key, value]) => [key, value ?? '']));
}

/** A namespace as the API server would store it, with the label that it gives each one. */
export function namespaceInfo({
  name = '',
  labels,
  annotations,
}: KubeObject['metadata']): NamespaceInfo {
  return {
    name,
    labels: { ...textMap(labels), 'kubernetes.io/metadata.name': name },
    annotations: textMap(annotations),
  };
}

export function namespacesIn(manifests: Manifest[]): NamespaceInfo[] {
  return manifests
    .filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'Namespace')
    .map((manifest) => {
      const schema = { type: 'object', properties: { metadata: METADATA } };
      insistOnNone(manifest, typeProblems(manifest.value, schema));
      return namespaceInfo(manifest.value.metadata ?? {});
    });
}
