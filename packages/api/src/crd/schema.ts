/** A CEL expression over `self` that must be true. */
export interface Rule {
  rule: string;
  message: string;
  /** A message that can name the offending value. */
  messageExpression?: string;
  /** The field to blame, below the one that holds the rule. */
  fieldPath?: string;
}

/** The part of OpenAPI that Pillion's CRDs use. */
export type Schema = {
  description?: string;
  type?: string;
  format?: string;
  default?: unknown;
  enum?: unknown[];
  not?: { enum: unknown[] };
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  items?: Schema;
  maxItems?: number;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  maxProperties?: number;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-list-type'?: 'map';
  'x-kubernetes-list-map-keys'?: [string];
  'x-kubernetes-validations'?: Rule[];
};

export function rules(...list: Rule[]): Schema {
  return { 'x-kubernetes-validations': list };
}

/** Makes a list reject two items that agree in this field. */
export function uniqueBy(field: string): Schema {
  return { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': [field] };
}
