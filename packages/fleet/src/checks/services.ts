// Pillion's own pods.
import { isReady } from '@pillion/kube';
import { type RunningPod, stuckContainers } from '../pods.ts';
import { type Check, failed, type Finding, ok, orElse, skipped, warning } from './check.ts';
import type { Component, Installation } from './installation.ts';
import { judgeExpiry } from './registration.ts';

/** More than the audit service stores in a moment. */
const LARGE_BACKLOG = 10_000;

const hintFor = (home: string, component: Component): string =>
  `kubectl -n ${home} describe pods -l app.kubernetes.io/component=${component}, and read their logs`;

function inCluster(
  name: string,
  run: (installation: Installation, home: string) => Promise<Finding[]>,
): Check {
  return {
    name,
    async run(installation) {
      const home = await installation.home();
      if (home) return run(installation, home);
      const isInstalled = (await installation.webhooks()).length > 0;
      return [
        skipped(
          isInstalled
            ? 'the services run outside the cluster, as under `pillion dev`'
            : 'there are no webhooks',
        ),
      ];
    },
  };
}

async function readiness(
  installation: Installation,
  home: string,
  component: Component,
  pods: RunningPod[],
): Promise<Finding> {
  const unready = pods.filter((pod) => !isReady(pod));
  const ready = pods.length - unready.length;
  const summary = `${component} has ${ready} of ${pods.length} pods ready`;
  const [example] = unready;
  if (ready > 0 && !example) return ok(summary);
  const why =
    example &&
    (stuckContainers(example)[0]?.message ?? (await installation.ask(example, 'readyz')));
  // JetStream needs most of its nodes, where any other service needs one replica.
  const isEnough = ready > (component === 'nats' ? pods.length / 2 : 0);
  return (isEnough ? warning : failed)(
    why ? `${summary}: ${why}` : summary,
    example ? hintFor(home, component) : `kubectl -n ${home} describe deployments`,
  );
}

export const services = inCluster('services', (installation, home) =>
  Promise.all(
    (['admission', 'policy', 'audit'] as const).map(async (component) =>
      readiness(installation, home, component, await installation.pods(component)),
    ),
  ),
);

export const nats = inCluster('nats', async (installation, home) => {
  const pods = await installation.pods('nats');
  if (pods.length === 0)
    return [skipped(`no NATS pod of the chart's runs in ${home}; round-trip tests your own`)];
  return [await readiness(installation, home, 'nats', pods)];
});

/** A gauge's samples in Prometheus's text format, by their `stream` label. */
function samplesOf(metrics: string, gauge: string): Map<string, number> {
  const samples = metrics.matchAll(new RegExp(`^${gauge}(\\{.*\\})? (\\S+)`, 'gm'));
  return new Map(
    [...samples].map(([, labels = '', value]) => [
      /stream="([^"]*)"/.exec(labels)?.[1] ?? labels,
      Number(value),
    ]),
  );
}

async function metricsOf(installation: Installation, component: Component): Promise<string[]> {
  const pods = (await installation.pods(component)).filter(isReady);
  const pages = await Promise.all(pods.map((pod) => installation.ask(pod, 'metrics')));
  return pages.filter((page) => page !== undefined);
}

const unreadable = (component: Component): Finding[] => [
  skipped(`no ready ${component} pod's metrics can be read through the API server`),
];

export const certificate = inCluster('certificate', async (installation) => {
  const expiries = (await metricsOf(installation, 'admission')).flatMap((page) => [
    ...samplesOf(page, 'pillion_certificate_expiry_timestamp_seconds').values(),
  ]);
  if (expiries.length === 0) return unreadable('admission');
  return [judgeExpiry('the serving certificate', Math.min(...expiries) * 1000)];
});

export function judgeBacklog(metrics: string, hint: string): Finding[] {
  const gauge = (name: string): Map<string, number> =>
    samplesOf(metrics, `pillion_audit_stream_${name}`);
  const [backlog, bytes, limits] = [gauge('backlog'), gauge('bytes'), gauge('limit_bytes')];
  if (backlog.size === 0) return [skipped('the audit service has not measured its streams yet')];
  const problems = [...backlog].flatMap(([stream, waiting]) => {
    const percent = Math.floor((100 * (bytes.get(stream) ?? 0)) / (limits.get(stream) ?? Infinity));
    const summary = `${waiting} records wait in ${stream}, which is ${percent}% full`;
    if (percent >= 80) return [failed(summary, hint)];
    return waiting > LARGE_BACKLOG ? [warning(summary, hint)] : [];
  });
  const total = [...backlog.values()].reduce((sum, waiting) => sum + waiting);
  return orElse(problems, `${total} records wait to be stored`);
}

export const auditBacklog = inCluster('audit-backlog', async (installation, home) => {
  const [metrics] = await metricsOf(installation, 'audit');
  const hint = `a full stream refuses pods, so look at the database: ${hintFor(home, 'audit')}`;
  return metrics ? judgeBacklog(metrics, hint) : unreadable('audit');
});
