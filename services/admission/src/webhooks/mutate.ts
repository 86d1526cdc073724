import { inject, injectNothing, isOptedIn, isWorkable } from '@pillion/engine';
import type { PolicySource } from '../policy-source.ts';
import type { Webhook } from './webhook.ts';

export function mutateWebhook(source: PolicySource): Webhook {
  return {
    name: 'mutate',
    subject: 'pod',
    async decide({ namespace, object: pod }, span) {
      // The API server says best what is wrong with it, and /verify sees that it gets no further.
      if (!isWorkable(pod)) return { allowed: true };
      const scope = await source.scopeOf(namespace, pod, span);
      if ('allowed' in scope) return scope;
      return (isOptedIn(scope.namespace) ? inject : injectNothing)({ pod, ...scope });
    },
  };
}
