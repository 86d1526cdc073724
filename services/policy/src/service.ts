import { randomBytes } from 'node:crypto';
import { Bus, PolicyResponder } from '@pillion/bus';
import { compilePolicy } from '@pillion/engine';
import { KubeClient } from '@pillion/kube';
import type { Service } from '@pillion/runtime';
import { Backlog } from './backlog.ts';
import { Catalog } from './catalog.ts';
import { Journal } from './changes/journal.ts';
import { ChangeRecorder } from './changes/recorder.ts';
import { check } from './conflicts.ts';
import { Freshness } from './freshness.ts';
import { lookUp } from './lookup.ts';
import { observe } from './metrics.ts';
import { Scopes } from './scopes.ts';
import { ServedSets } from './served-sets.ts';
import { settings } from './settings.ts';
import { writeStatuses } from './status-writer.ts';
import { watchCluster } from './watches.ts';

const MEMBERSHIP_CHECK_MS = 250;

export const service: Service<typeof settings> = {
  name: 'policy',
  summary: 'watch policies and namespaces, and answer lookups',
  settings,
  start(options, { log, meter }) {
    const stopping = new AbortController();
    const { signal } = stopping;
    const kube = new KubeClient(options);
    const bus = new Bus('policy', options, log);
    const catalog = new Catalog();
    const freshness = new Freshness(options.maxStalenessSeconds);
    const sources = { catalog, scopes: new Scopes(catalog), kube };
    const served = new ServedSets();
    const replica = randomBytes(8).toString('hex');

    const responder = new PolicyResponder(bus, {
      replica,
      log,
      canAnswer: () => !freshness.problem,
      handlers: {
        async lookup(request) {
          const { namespace, sets } = await lookUp(sources, request);
          return { replica, namespace, sets: served.offer(sets) };
        },
        members: (request) => served.members(request),
        specs: (request) => served.specs(request),
        check: (policy) => check(catalog, compilePolicy(policy)),
      },
    });
    const onContact = (): void => void (signal.aborted || responder.update());
    bus.onConnect(onContact);
    const membership = setInterval(onContact, MEMBERSHIP_CHECK_MS);

    const changes = new Backlog('record a change', log, signal);
    const recorder = new ChangeRecorder(new Journal(bus, options.streamReplicas), changes);
    bus.onConnect(() => recorder.reconcile());
    writeStatuses({
      catalog,
      kube,
      freshness,
      backlog: new Backlog('write a status', log, signal),
    });
    const watching = watchCluster({ kube, catalog, recorder, freshness, onContact, log, signal });
    observe(meter, { catalog, freshness, responder, changes });

    return Promise.resolve({
      whyNotReady: () =>
        freshness.problem ??
        (bus.connected && responder.isMember ? undefined : 'not connected to NATS'),
      async stop() {
        clearInterval(membership);
        stopping.abort();
        await responder.drain();
        await Promise.all([watching, bus.close()]);
        kube.close();
      },
    });
  },
};
