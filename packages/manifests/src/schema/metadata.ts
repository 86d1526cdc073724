import type { Schema } from '@pillion/api';

export const TEXT: Schema = { type: 'string' };
export const TEXT_MAP: Schema = { type: 'object', additionalProperties: TEXT };
const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';

const SET_BY_THE_CLUSTER = [
  'creationTimestamp',
  'deletionGracePeriodSeconds',
  'deletionTimestamp',
  'finalizers',
  'generation',
  'managedFields',
  'resourceVersion',
  'selfLink',
  'uid',
];
const anything: Schema = { 'x-kubernetes-preserve-unknown-fields': true };

/** A CRD leaves metadata to the API server, so its schema lacks this. */
export const METADATA: Schema = {
  type: 'object',
  required: ['name'],
  properties: {
    name: { ...TEXT, maxLength: 253, pattern: `^${LABEL}(\\.${LABEL})*$` },
    generateName: TEXT,
    namespace: { ...TEXT, maxLength: 63, pattern: `^(${LABEL})?$` },
    labels: TEXT_MAP,
    annotations: TEXT_MAP,
    ownerReferences: {
      type: 'array',
      items: { ...anything, type: 'object', properties: { kind: TEXT, name: TEXT } },
    },
    ...Object.fromEntries(SET_BY_THE_CLUSTER.map((field) => [field, anything])),
  },
};
