import type { Added, Container, InjectedContainer, StatusEntry } from '@pillion/api';
import { digestOf } from '../digest.ts';
import type { Authorship } from '../pod/authorship.ts';
import { refOf } from '../policy/compile.ts';
import type { Decision } from './decision.ts';
import type { Step } from './fit.ts';
import type { Additions } from './render.ts';

export function imagesOf(containers: Container[]): InjectedContainer[] {
  return containers.map(({ name, image = '' }) => ({ name, image }));
}

const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
const namesOf = (list: { name: string }[]): string[] | undefined =>
  unlessEmpty(list.map(({ name }) => name));

function addedBy(additions: Additions): Added {
  return {
    initContainers: unlessEmpty(imagesOf(additions.initContainers)),
    sidecars: unlessEmpty(imagesOf(additions.sidecars)),
    volumes: namesOf(additions.volumes),
    imagePullSecrets: namesOf(additions.imagePullSecrets),
    labels: unlessEmpty(Object.keys(additions.podLabels).sort()),
    annotations: unlessEmpty(Object.keys(additions.podAnnotations).sort()),
    appContainers: unlessEmpty(
      additions.apps.map(({ container, env, volumeMounts }) => ({
        name: container.name,
        env: namesOf(env),
        volumeMounts: unlessEmpty(volumeMounts.map(({ mountPath }) => mountPath)),
      })),
    ),
  };
}

/** Other injectors' containers are left out: when they arrive must not make a pod look stale. */
function digestOfStep({ policy, additions }: Step, author: Authorship): string {
  const apps = additions.apps
    .filter(({ container }) => author.sentContainer(container.name))
    .map(({ container, env, volumeMounts }) => ({ name: container.name, env, volumeMounts }));
  return digestOf({ ...additions, apps, placement: policy.spec.placement });
}

export function statusEntries(decisions: Decision[], author: Authorship): StatusEntry[] {
  return decisions.flatMap((decision): StatusEntry[] => {
    const ref = refOf(decision.policy);
    if (decision.result === 'skipped') {
      const { result, reason, message, wouldAdd } = decision;
      return [{ ...ref, result, reason, message, wouldAdd }];
    }
    if (decision.result !== 'applied') return [];
    const digest = digestOfStep(decision, author);
    return [
      { ...ref, result: 'applied', reason: 'Injected', digest, added: addedBy(decision.additions) },
    ];
  });
}
