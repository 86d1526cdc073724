export const POLICY_PLURALS = {
  ClusterSidecarPolicy: 'clustersidecarpolicies',
  SidecarPolicy: 'sidecarpolicies',
} as const;
export type PolicyKind = keyof typeof POLICY_PLURALS;
export const POLICY_KINDS = Object.keys(POLICY_PLURALS) as PolicyKind[];

/** How messages name a policy. */
export function describePolicy(policy: { kind: PolicyKind; name: string }): string {
  return `${policy.kind} "${policy.name}"`;
}
