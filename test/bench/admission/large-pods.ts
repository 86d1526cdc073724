import { setTimeout } from 'node:timers/promises';
import { container, podWith, Tenant } from '../../support/tenant.ts';
import { millisecondsOf, pairedRatio, peakMegabytes, percentile, printTable } from '../measure.ts';
import { type Load, ROUNDS } from './load.ts';
import { Stage } from './stage.ts';
import { webPod } from './subjects.ts';

const POLICIES = 32;
const SENDERS = 16;
const ROUND_MS = 15_000;

const envOf = (length: number) =>
  Array.from({ length }, (_, n) => ({ name: `SETTING_${n}`, value: 'x'.repeat(60) }));

/** Of 940 KB. */
const largePod = () =>
  podWith({
    containers: Array.from({ length: 100 }, (_, n) => container(`app-${n}`, { env: envOf(100) })),
  });

/** How long a quiet namespace's pods take, while another sends the largest that it can. */
export const largePods = (load: Load) =>
  Stage.open(async (stage) => {
    const { sandbox, tenant: quiet } = stage;
    const noisy = await Tenant.create(sandbox);
    for (let n = 0; n < POLICIES; n++) {
      const appContainers = { env: [{ name: `AGENT_${n}`, value: 'on' }] };
      await noisy.apply(noisy.policy(`agent-${n}`, { appContainers }));
    }
    const { work } = await stage.creations();
    const cases = [
      { name: 'Has not opted in', namespace: await sandbox.namespace(), sidecar: undefined },
      { name: `Has ${POLICIES} policies`, namespace: noisy.name, sidecar: 'agent-0' },
    ].map((each) => ({ ...each, rounds: [], refused: 0, large: 0, shed: 0, megabytes: 0 }));

    for (const each of Array(ROUNDS).fill(cases).flat()) {
      let isNoisy = true;
      const waits: number[] = [];
      const noise = load.run({
        ...work,
        url: `${work.url.replace(quiet.name, each.namespace)}?dryRun=All`,
        body: JSON.stringify(largePod()),
        connections: SENDERS,
        milliseconds: ROUND_MS,
        sidecar: each.sidecar,
      });
      const peak = peakMegabytes(sandbox.child('admission').pid, noise);
      void setTimeout(ROUND_MS).then(() => (isNoisy = false));
      while (await setTimeout(100, isNoisy))
        waits.push(await millisecondsOf(() => quiet.create(webPod()).catch(() => each.refused++)));
      const { admitted, refused } = await noise;
      each.rounds.push(waits);
      each.large += admitted;
      each.shed += Object.values(refused).reduce((sum, count) => sum + count, 0);
      each.megabytes = Math.max(each.megabytes, await peak);
    }
    console.log(`A large pod is ${JSON.stringify(largePod()).length} bytes.\n`);
    printTable([
      [
        'The noisy namespace',
        'Quiet wait, ms: p50, p90',
        'Quiet refused',
        'Large admitted, refused',
        'Peak MB',
      ],
      ...cases.map(({ name, rounds, refused, large, shed, megabytes }) => [
        name,
        [50, 90].map((percent) => percentile(rounds.flat(), percent).toFixed(0)).join(', '),
        `${refused} of ${rounds.flat().length}`,
        `${large}, ${shed}`,
        megabytes,
      ]),
    ]);
    const [without, beside] = cases.map(({ rounds }) =>
      rounds.map((waits) => percentile(waits, 50)),
    );
    console.log(`\nA round's median wait, opted in against not: ${pairedRatio(beside, without)}`);
  });
