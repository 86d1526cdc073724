import { hash } from 'node:crypto';

/** JSON with sorted keys and no null fields: the same from a file as from the API server. */
export function canonicalJson(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  let fields = '';
  for (const key of Object.keys(value).sort()) {
    const field = (value as Record<string, unknown>)[key];
    if (field != null) fields += `,${JSON.stringify(key)}:${canonicalJson(field)}`;
  }
  return `{${fields.slice(1)}}`;
}

/** Revisions and digests are stored on pods: how they are made must never change. */
export function digestOf(value: unknown): string {
  return hash('sha256', canonicalJson(value)).slice(0, 12);
}
