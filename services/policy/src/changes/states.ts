import {
  KEYS,
  type KubeObject,
  LIMITS,
  type Policy,
  type PolicyRecord,
  readSwitch,
} from '@pillion/api';
import { revisionOf } from '@pillion/engine';

/** What the audit trail cares to know of an object. The ledger stores it, across releases. */
export type State = PolicyState | NamespaceState;

export interface PolicyState {
  type: 'policy';
  uid?: string;
  generation?: number;
  namespace?: string;
  policy: PolicyRecord['policy'];
  spec: PolicyRecord['spec'];
}

export interface NamespaceState {
  type: 'namespace';
  uid?: string;
  namespace: string;
  injection: 'enabled' | 'disabled' | 'invalid';
  bypass: boolean;
}

/** Lists of `{name, value}` whose values may be secrets. */
const SECRET_LISTS = new Set(['env', 'httpHeaders']);

function redacted(spec: object): PolicyRecord['spec'] {
  const text = JSON.stringify(spec, (key, field: unknown) =>
    SECRET_LISTS.has(key) && Array.isArray(field)
      ? field.map((entry: object) => ('value' in entry ? { ...entry, value: '[redacted]' } : entry))
      : field,
  );
  // A policy that is past the limit is never used, and its record must still fit in a message.
  return Buffer.byteLength(text) > LIMITS.policyBytes
    ? {}
    : (JSON.parse(text) as PolicyRecord['spec']);
}

export function policyState({ kind, metadata, spec = {} }: Policy): PolicyState {
  const { uid, generation, namespace, name } = metadata;
  const policy = { kind, name, revision: revisionOf(spec) };
  return { type: 'policy', uid, generation, namespace, policy, spec: redacted(spec) };
}

/** A namespace that has nothing to do with Pillion has no state, like one that does not exist. */
export function namespaceState({ metadata }: KubeObject): NamespaceState | undefined {
  const label = readSwitch(metadata.labels?.[KEYS.injection]);
  const injection = label === 'unset' ? 'disabled' : label;
  const bypass = metadata.labels?.[KEYS.bypass] !== undefined;
  if (injection === 'disabled' && !bypass) return undefined;
  return {
    type: 'namespace',
    uid: metadata.uid,
    namespace: metadata.name ?? '',
    injection,
    bypass,
  };
}

/** Equal for two states between which there is nothing to record. */
export function fingerprintOf(state: State | undefined): string {
  if (!state) return '';
  const essence =
    state.type === 'policy' ? state.policy.revision : `${state.injection}/${state.bypass}`;
  return `${state.uid}/${essence}`;
}
