import type { PolicyResponder } from '@pillion/bus';
import { gaugesOf, type Meter } from '@pillion/runtime';
import type { Backlog } from './backlog.ts';
import type { Catalog } from './catalog.ts';
import type { Freshness } from './freshness.ts';

interface Observed {
  catalog: Catalog;
  freshness: Freshness;
  responder: PolicyResponder;
  changes: Backlog;
}

export function observe(meter: Meter, { catalog, freshness, responder, changes }: Observed): void {
  const gauge = gaugesOf(meter);
  gauge('pillion_policy_age_seconds', 'Time since this replica was known to be up to date', () =>
    Math.min(freshness.ageSeconds, process.uptime()),
  );
  gauge('pillion_policy_serving', 'Whether this replica answers lookups', () =>
    Number(responder.isMember),
  );
  gauge('pillion_policy_policies', 'Policies of both kinds', () => catalog.entries.length);
  gauge(
    'pillion_policy_policies_not_ready',
    'Policies whose Ready condition is False',
    () =>
      catalog.entries.filter(({ object }) => object.status?.conditions?.[0]?.status === 'False')
        .length,
  );
  gauge(
    'pillion_policy_changes_waiting',
    'Changes that are not yet in the audit stream',
    () => changes.size,
  );
}
