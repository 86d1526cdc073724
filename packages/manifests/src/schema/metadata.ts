import type { Schema } from '@pillion/api';

const text: Schema = { type: 'string' };
const textMap: Schema = { type: 'object', additionalProperties: text };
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
    name: { ...text, maxLength: 253, pattern: `^${LABEL}(\\.${LABEL})*$` },
    generateName: text,
    namespace: { ...text, maxLength: 63, pattern: `^(${LABEL})?$` },
    labels: textMap,
    annotations: textMap,
    ownerReferences: {
      type: 'array',
      items: { ...anything, type: 'object', properties: { kind: text, name: text } },
    },
    ...Object.fromEntries(SET_BY_THE_CLUSTER.map((field) => [field, anything])),
  },
};
