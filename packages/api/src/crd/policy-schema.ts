import type { PolicyKind } from '../policy-identity.ts';
import type { Schema } from './schema.ts';

export interface PolicySchemas {
  spec: Schema;
  status: Schema;
}

const DESCRIPTIONS: Record<PolicyKind, string> = {
  ClusterSidecarPolicy: 'Puts sidecars into pods in the namespaces that have opted in to Pillion.',
  SidecarPolicy: 'Puts sidecars into pods in its own namespace, once that has opted in to Pillion.',
};

/** The schema of a whole object of this kind. */
export function schemaOfKind(kind: PolicyKind, { spec, status }: PolicySchemas): Schema {
  const { namespaceSelector, ...namespaced } = spec.properties ?? {};
  return {
    description: DESCRIPTIONS[kind],
    type: 'object',
    required: ['spec'],
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec: kind === 'SidecarPolicy' ? { ...spec, properties: namespaced } : spec,
      status,
    },
  };
}
