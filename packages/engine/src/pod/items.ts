import type { Added } from '@pillion/api';

/** A list or map of a pod to which policies add. */
export type Place =
  | { in: 'labels' | 'annotations' }
  | { in: 'initContainers' | 'volumes' | 'imagePullSecrets' }
  | { in: 'env' | 'volumeMounts'; container: string };

/** One thing that a policy can add to a pod, and so one that can be taken out again. */
export type Item = Place & { key: string };

/** The field that tells the entries of a list apart. */
export function keyFieldOf(list: Place['in']): 'name' | 'mountPath' {
  return list === 'volumeMounts' ? 'mountPath' : 'name';
}

export function idOf(item: Item): string {
  return `${item.in}/${'container' in item ? item.container : ''}/${item.key}`;
}

export function itemsOf(added: Added = {}): Item[] {
  const items: Item[] = [];
  for (const { name } of [...(added.initContainers ?? []), ...(added.sidecars ?? [])]) {
    items.push({ in: 'initContainers', key: name });
  }
  for (const list of ['volumes', 'imagePullSecrets', 'labels', 'annotations'] as const) {
    for (const key of added[list] ?? []) items.push({ in: list, key });
  }
  for (const app of added.appContainers ?? []) {
    for (const list of ['env', 'volumeMounts'] as const) {
      for (const key of app[list] ?? []) items.push({ in: list, key, container: app.name });
    }
  }
  return items;
}
