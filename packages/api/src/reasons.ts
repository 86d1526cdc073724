/** Why a pod is refused, with the status code that the API server passes on. */
export const REFUSAL_CODES = {
  PolicyUnavailable: 503,
  AuditUnavailable: 503,
  Overloaded: 503,
  PolicyNotFound: 403,
  PolicyInvalid: 403,
  PolicyConflict: 403,
  NameConflict: 403,
  HostNetwork: 403,
  InvalidRequest: 403,
  NotInjected: 403,
  InternalError: 500,
} as const;
export type RefusalReason = keyof typeof REFUSAL_CODES;

/** Why a pod is admitted without injection. */
export const SKIP_REASONS = [
  'NoPolicyMatched',
  'OptedOut',
  'HostNetwork',
  'OtherOS',
  'Preview',
] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];

/** What happened to a policy, or to a namespace's opt-in. */
export const CHANGE_REASONS = [
  'RevisionAdded',
  'RevisionRemoved',
  'InjectionEnabled',
  'InjectionDisabled',
  'InjectionInvalid',
  'BypassSet',
  'BypassRemoved',
] as const;
export type ChangeReason = (typeof CHANGE_REASONS)[number];

export type Reason = 'Injected' | RefusalReason | SkipReason | ChangeReason;

export const REASONS: readonly Reason[] = [
  ...new Set<Reason>([
    'Injected',
    ...(Object.keys(REFUSAL_CODES) as RefusalReason[]),
    ...SKIP_REASONS,
    ...CHANGE_REASONS,
  ]),
];

/** The one form in which users read a reason: in refusals, warnings and the CLI. */
export function formatReason(reason: Reason, message: string): string {
  return `pillion: ${reason}: ${message}`;
}
