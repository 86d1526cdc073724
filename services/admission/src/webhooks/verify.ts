import type { Pod, PodStatus } from '@pillion/api';
import { isOptedIn, type Refusal, verify, verifySelection } from '@pillion/engine';
import type { Span } from '@pillion/runtime';
import type { AdmissionRecorder } from '../admission-recorder.ts';
import type { Metrics } from '../metrics.ts';
import { admissionRecord } from '../pod-record.ts';
import type { PolicySource } from '../policy-source.ts';
import type { Review } from '../review.ts';
import type { Webhook } from './webhook.ts';

export function verifyWebhook(
  source: PolicySource,
  recorder: AdmissionRecorder,
  metrics: Metrics,
): Webhook {
  async function selectAgain(
    review: Review,
    status: PodStatus,
    span: Span,
  ): Promise<Refusal | undefined> {
    const pod = review.object as Pod;
    const scope = await source.scopeOf(review.namespace, pod, span);
    if ('allowed' in scope) return scope;
    return isOptedIn(scope.namespace) ? verifySelection({ pod, ...scope }, status) : undefined;
  }

  return {
    name: 'verify',
    subject: 'final pod',
    async decide(review, span) {
      const verified = verify(review.object as Pod);
      if (!verified.allowed) return verified;
      const unselected =
        verified.needsSelection && (await selectAgain(review, verified.status, span));
      if (unselected) return unselected;
      if (review.dryRun) return { allowed: true };

      const record = admissionRecord(review, span, verified.status);
      const unrecorded = await recorder.record(record, span);
      if (!unrecorded) metrics.decided(record);
      return unrecorded ?? { allowed: true };
    },
  };
}
