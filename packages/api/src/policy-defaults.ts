import type { PolicySpec } from './policy.ts';

export const POLICY_DEFAULTS = {
  activation: 'OptOut',
  mode: 'Enforce',
  order: 0,
  placement: 'First',
  os: 'linux',
  hostNetworkPods: 'Skip',
} as const satisfies PolicySpec;

export type DefaultedPolicySpec = PolicySpec &
  Required<Pick<PolicySpec, keyof typeof POLICY_DEFAULTS>>;
