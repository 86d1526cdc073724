import type { PolicyKind } from '../policy-identity.ts';
import { schemaOfKind } from './policy-schema.ts';
import generated from './policy-schemas.generated.json' with { type: 'json' };
import type { Schema } from './schema.ts';

/** The schema that this kind's CRD holds. */
export function crdSchemaOf(kind: PolicyKind): Schema {
  return schemaOfKind(kind, generated as Record<'spec' | 'status', object>);
}
