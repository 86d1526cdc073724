import type { Container, Pod, StringMap, VolumeMount } from '@pillion/api';
import type { PodEditor } from '../pod/editor.ts';
import { keyFieldOf, type Place } from '../pod/items.ts';
import { startingOrder, type Step } from './fit.ts';
import type { AppAddition } from './render.ts';

const TOKEN_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The mount that the ServiceAccount plugin gave the app, and would give a sidecar on a second round. */
function tokenMountOf({ spec }: Pod): VolumeMount | undefined {
  if (spec.automountServiceAccountToken === false) return undefined;
  const isToken = ({ name, mountPath }: VolumeMount): boolean =>
    mountPath === TOKEN_PATH && name?.startsWith('kube-api-access-');
  const token = spec.containers.flatMap(({ volumeMounts }) => volumeMounts ?? []).find(isToken);
  const exists = token && spec.volumes?.some(({ name }) => name === token.name);
  return exists ? { name: token.name, readOnly: true, mountPath: TOKEN_PATH } : undefined;
}

function withToken(container: Container, token: VolumeMount | undefined): Container {
  const mounts = container.volumeMounts ?? [];
  if (!token || mounts.some(({ mountPath }) => mountPath === TOKEN_PATH)) return container;
  return { ...container, volumeMounts: [...mounts, token] };
}

/** Inserts the entries that a list lacks, at its front or its end, in order among those it has. */
function ensureEntries(
  editor: PodEditor,
  where: Place,
  wanted: object[],
  side: 'front' | 'end',
): void {
  const home = wanted.length > 0 && editor.homeOf(where);
  if (!home) return;
  const keys = wanted.map((entry) => (entry as Record<string, unknown>)[keyFieldOf(where.in)]);
  const present = editor.keysIn(home);
  keys.forEach((key, turn) => {
    if (present.includes(key)) return;
    const next = side === 'end' && keys.slice(turn).find((later) => present.includes(later));
    const atEnd = next ? present.indexOf(next) : present.length;
    const index = side === 'end' ? atEnd : turn && present.indexOf(keys[turn - 1]) + 1;
    editor.add([...home, index], wanted[turn]);
    present.splice(index, 0, key);
  });
}

function ensureKeys(editor: PodEditor, map: 'labels' | 'annotations', wanted: StringMap): void {
  for (const [key, value] of Object.entries(wanted)) {
    if (!Object.hasOwn(editor.pod.metadata?.[map] ?? {}, key))
      editor.add(['metadata', map, key], value);
  }
}

function ensureContainers(editor: PodEditor, steps: Step[], forced: Partial<Container>): void {
  const token = tokenMountOf(editor.pod);
  for (const [placement, side] of [
    ['First', 'front'],
    ['Last', 'end'],
  ] as const) {
    const wanted = steps
      .filter(({ policy }) => policy.spec.placement === placement)
      .flatMap(startingOrder)
      .map((container) => ({ ...withToken(container, token), ...forced }));
    ensureEntries(editor, { in: 'initContainers' }, wanted, side);
  }
  const sidecars = steps.flatMap(({ additions }) => additions.sidecars.map(({ name }) => name));
  editor.pod.spec.initContainers?.forEach(({ name, restartPolicy }, index) => {
    if (restartPolicy !== 'Always' && sidecars.includes(name)) {
      editor.add(['spec', 'initContainers', index, 'restartPolicy'], 'Always');
    }
  });
}

function ensureApps(editor: PodEditor, apps: AppAddition[]): void {
  const byContainer = new Map<string, AppAddition[]>();
  for (const app of apps) {
    byContainer.set(app.container.name, [...(byContainer.get(app.container.name) ?? []), app]);
  }
  for (const [container, parts] of byContainer) {
    // First, so that the app's own variables can refer to them as $(NAME).
    ensureEntries(
      editor,
      { in: 'env', container },
      parts.flatMap(({ env }) => env),
      'front',
    );
    const mounts = parts.flatMap(({ volumeMounts }) => volumeMounts);
    ensureEntries(editor, { in: 'volumeMounts', container }, mounts, 'end');
  }
}

/**
 * Adds what the pod lacks of these steps. What it has is left as other admission plugins made it.
 * `forced` fields are set on each container that is added.
 */
export function write(editor: PodEditor, steps: Step[], forced: Partial<Container>): void {
  const all = steps.map(({ additions }) => additions);
  ensureContainers(editor, steps, forced);
  for (const list of ['volumes', 'imagePullSecrets'] as const) {
    ensureEntries(
      editor,
      { in: list },
      all.flatMap((additions) => additions[list]),
      'end',
    );
  }
  ensureApps(
    editor,
    all.flatMap(({ apps }) => apps),
  );
  for (const { podLabels, podAnnotations } of all) {
    ensureKeys(editor, 'labels', podLabels);
    ensureKeys(editor, 'annotations', podAnnotations);
  }
}
