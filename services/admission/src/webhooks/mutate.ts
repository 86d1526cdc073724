import { inject, injectNothing, isOptedIn, isWorkable } from '@pillion/engine';
import type { PolicySource } from '../policy-source.ts';
import type { Webhook } from './webhook.ts';

export function mutateWebhook(source: PolicySource): Webhook {
  return {
    name: 'mutate',
    subject: 'pod',
    async decide(review, span) {
      const pod = review.object;
      // The API server says best what is wrong with it, and /verify sees that it gets no further.
      if (!isWorkable(pod)) return { allowed: true };
      const scope = await source.scopeOf(review.namespace, pod, span);
      if ('allowed' in scope) return scope;
      const { namespace, policies } = scope;
      return (isOptedIn(namespace) ? inject : injectNothing)({ pod, namespace, policies });
    },
  };
}
