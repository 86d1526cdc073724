import { formatReason, REFUSAL_CODES } from '@pillion/api';
import type { PatchOperation, Refusal } from '@pillion/engine';

export interface Allowance {
  allowed: true;
  patch?: PatchOperation[];
  warnings?: string[];
}

export type Verdict = Allowance | Refusal;

/** The API server drops a warning with a control character in it, and cuts a longer one. */
const WARNING_LENGTH = 256;
const MOST_WARNINGS = 16;

function asWarning(text: string): string {
  const line = text.replace(/\p{Cc}+/gu, ' ');
  return line.length > WARNING_LENGTH ? `${line.slice(0, WARNING_LENGTH - 1)}…` : line;
}

function allowing(uid: string, { patch = [], warnings = [] }: Allowance): object {
  const hasPatch = patch.length > 0;
  return {
    uid,
    allowed: true,
    warnings: warnings.length > 0 ? warnings.slice(0, MOST_WARNINGS).map(asWarning) : undefined,
    // A patch type without a patch is invalid.
    patchType: hasPatch ? 'JSONPatch' : undefined,
    patch: hasPatch ? Buffer.from(JSON.stringify(patch)).toString('base64') : undefined,
  };
}

/** With `retryAfterSeconds`, kubectl would try eleven times before it showed the reason. */
function refusing(uid: string, { reason, message }: Refusal): object {
  const status = { code: REFUSAL_CODES[reason], message: formatReason(reason, message) };
  return { uid, allowed: false, status };
}

export function encodeResponse(uid: string, verdict: Verdict): string {
  const response = verdict.allowed ? allowing(uid, verdict) : refusing(uid, verdict);
  return JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response });
}
