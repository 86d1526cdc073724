export type * from './kubernetes.ts';
export * from './limits.ts';
export * from './names.ts';
export * from './pod-status.ts';
export * from './policy.ts';
export * from './policy-defaults.ts';
export * from './policy-identity.ts';
export * from './reasons.ts';
export * from './record.ts';
