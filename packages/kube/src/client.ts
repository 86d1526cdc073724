import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { json } from 'node:stream/consumers';
import { KubeConfig } from '@kubernetes/client-node';
import { errorIn, hasCode, KubeUnreachableError } from './errors.ts';

export interface KubeOptions {
  /** By default `$KUBECONFIG`, then `~/.kube/config`, then the pod's service account. */
  kubeconfig?: string;
  context?: string;
}

export interface CallOptions {
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  body?: unknown;
  /** How long the connection may be silent. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Page<T> {
  metadata: { resourceVersion: string; continue?: string };
  items: T[];
}

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
  apply: 'application/apply-patch+yaml',
};
const DEFAULT_TIMEOUT_MS = 30_000;
const PAGE_SIZE = 500;

/** Raw JSON in and out: the library's typed calls drop unknown fields and rename others. */
export class KubeClient {
  readonly config = new KubeConfig();
  readonly server: string;
  #agent: RequestOptions['agent'];

  constructor({ kubeconfig, context }: KubeOptions = {}) {
    try {
      if (kubeconfig) this.config.loadFromFile(kubeconfig);
      else this.config.loadFromDefault();
    } catch (cause) {
      // A YAML error goes on to quote the file, credentials and all.
      const [problem] = (cause as Error).message.split('\n');
      throw new KubeUnreachableError(`cannot read the kubeconfig: ${problem}`);
    }
    if (context) this.config.setCurrentContext(context);
    const cluster = this.config.getCurrentCluster();
    if (!cluster) {
      const current = this.config.getCurrentContext();
      throw new KubeUnreachableError(
        `the kubeconfig has no ${current ? `context "${current}"` : 'current context'}`,
      );
    }
    this.server = cluster.server.replace(/\/$/, '');
  }

  /** The namespace of the current context. */
  get namespace(): string {
    return this.config.getContextObject(this.config.getCurrentContext())?.namespace ?? 'default';
  }

  get<T>(path: string, options?: CallOptions): Promise<T> {
    return this.#call('GET', path, options);
  }

  /** Like `get`, where a missing object is no error. */
  async find<T>(path: string, options?: CallOptions): Promise<T | undefined> {
    try {
      return await this.get<T>(path, options);
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  async *pages<T>(path: string, options: CallOptions = {}): AsyncGenerator<Page<T>> {
    let next: string | undefined;
    do {
      const query = { limit: PAGE_SIZE, ...options.query, continue: next };
      const page: Page<T> = await this.get(path, { ...options, query });
      yield page;
      next = page.metadata.continue;
    } while (next);
  }

  async list<T>(path: string, options?: CallOptions): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages<T>(path, options)) items.push(...page.items);
    return items;
  }

  create<T>(path: string, body: unknown, options?: CallOptions): Promise<T> {
    return this.#call('POST', path, { ...options, body });
  }

  replace<T>(path: string, body: unknown, options?: CallOptions): Promise<T> {
    return this.#call('PUT', path, { ...options, body });
  }

  patch<T>(
    path: string,
    type: keyof typeof PATCH_TYPES,
    body: unknown,
    options?: CallOptions,
  ): Promise<T> {
    const headers = { ...options?.headers, 'content-type': PATCH_TYPES[type] };
    return this.#call('PATCH', path, { ...options, headers, body });
  }

  delete<T>(path: string, options?: CallOptions): Promise<T> {
    return this.#call('DELETE', path, options);
  }

  /** Sends a request, and returns a successful response with its body unread. */
  async open(method: string, path: string, options: CallOptions = {}): Promise<IncomingMessage> {
    const response = await this.#send(method, path, options).catch((cause: unknown) => {
      throw this.#unreachable(cause);
    });
    if ((response.statusCode ?? 0) < 300) return response;
    throw await errorIn(response);
  }

  /** Drops the connections that are kept alive. */
  close(): void {
    if (typeof this.#agent === 'object') this.#agent.destroy();
  }

  async #call<T>(method: string, path: string, options?: CallOptions): Promise<T> {
    const response = await this.open(method, path, options);
    return (await json(response).catch((cause: unknown) => {
      throw this.#unreachable(cause);
    })) as T;
  }

  async #send(method: string, path: string, options: CallOptions): Promise<IncomingMessage> {
    const { query = {}, headers, body, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const settings: RequestOptions = {
      method,
      signal,
      timeout: timeoutMs,
      headers: { 'user-agent': 'pillion', 'content-type': 'application/json', ...headers },
    };
    await this.config.applyToHTTPSOptions(settings);
    // The library makes a new agent, and so a new TLS handshake, for each request.
    this.#agent ??= Object.assign(settings.agent as http.Agent, { keepAlive: true });

    const transport = url.protocol === 'http:' ? http : https;
    const request = transport.request(url, { ...settings, agent: this.#agent });
    request.on('timeout', () => request.destroy(new Error(`silent for ${timeoutMs} ms`)));
    // Once the response has begun, a failure surfaces as its body is read.
    request.on('error', () => undefined);
    request.end(body === undefined ? undefined : JSON.stringify(body));
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    return response;
  }

  #unreachable(cause: unknown): KubeUnreachableError {
    const { message, code } = cause as NodeJS.ErrnoException;
    return new KubeUnreachableError(
      `cannot reach the API server at ${this.server}: ${message || code}`,
      { cause },
    );
  }
}
