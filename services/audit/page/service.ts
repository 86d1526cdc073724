import { createParser } from 'eventsource-parser';
import type { AuditRecord } from '@pillion/api';

const TOKEN = 'pillion-token';

export class ServiceError extends Error {
  readonly status: number;
  /** The filter at fault. */
  readonly parameter: string | undefined;

  constructor(status: number, message: string, parameter?: string) {
    super(message);
    this.status = status;
    this.parameter = parameter;
  }
}

export const token = {
  get: (): string | null => sessionStorage.getItem(TOKEN),
  set: (value: string): void => sessionStorage.setItem(TOKEN, value.trim()),
  forget: (): void => sessionStorage.removeItem(TOKEN),
};

async function open(path: string, query: URLSearchParams, signal?: AbortSignal): Promise<Response> {
  const headers = { authorization: `Bearer ${token.get()}` };
  // Relative, so that the page also works under a prefix.
  const response = await fetch(`v1/${path}?${query.toString()}`, { headers, signal }).catch(() => {
    throw new ServiceError(0, 'The audit service cannot be reached.');
  });
  if (response.ok) return response;
  const problem = (await response.json().catch(() => ({}))) as Partial<ServiceError>;
  const message = problem.message ?? `The audit service answered ${response.status}.`;
  throw new ServiceError(response.status, message, problem.parameter);
}

export async function get<T>(
  path: string,
  query: URLSearchParams,
  signal?: AbortSignal,
): Promise<T> {
  return (await (await open(path, query, signal)).json()) as T;
}

export function withParameters(
  query: URLSearchParams,
  more: Record<string, string>,
): URLSearchParams {
  return new URLSearchParams({ ...Object.fromEntries(query), ...more });
}

/** One connection to the live feed. `EventSource` cannot send a token. */
export async function* listen(
  query: URLSearchParams,
  signal: AbortSignal,
): AsyncGenerator<{ records: AuditRecord[]; position: string }> {
  const records: AuditRecord[] = [];
  let position: string | undefined;
  const parser = createParser({
    onEvent({ event, id, data }) {
      if (event === 'record') records.push(JSON.parse(data) as AuditRecord);
      position = id;
    },
  });
  const { body } = await open('feed', query, signal);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk; (chunk = await reader?.read()) && !chunk.done;) {
    parser.feed(chunk.value);
    if (position) yield { records: records.splice(0), position };
  }
}
