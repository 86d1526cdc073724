import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { UsageError } from '../failure.ts';
import { connect, type KubeFlags } from '../kube-flags.ts';
import type { Route } from './client.ts';

export interface RouteFlags extends KubeFlags {
  url?: string;
  token?: string;
  caFile?: string;
  pillionNamespace?: string;
}

function direct(address: string, caFile: string | undefined): Omit<Route, 'token'> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === 'http:') return { url, agent: new http.Agent({ keepAlive: true }) };
  if (url?.protocol !== 'https:') throw new UsageError('--url must begin with http:// or https://');
  try {
    return { url, agent: new https.Agent({ keepAlive: true, ca: caFile && readFileSync(caFile) }) };
  } catch (error) {
    throw new UsageError(`--ca-file cannot be read: ${(error as Error).message}`);
  }
}

function fixedToken(given: string): Route['token'] {
  const token = given.trim().replace(/^bearer +/i, '');
  if (!/^[!-~]+$/.test(token)) throw new UsageError('--token must be one word of printable ASCII');
  return () => Promise.resolve(token);
}

/** How to reach the audit service: by the flags, and by the kubeconfig for what they leave out. */
export async function routeOf(flags: RouteFlags): Promise<Route> {
  const token = flags.token === undefined ? undefined : fixedToken(flags.token);
  const address = flags.url === undefined ? undefined : direct(flags.url, flags.caFile);
  if (address && token) return { ...address, token };

  const kube = await connect(flags);
  const { locate, forwardTo, tokenOf } = await import('./in-cluster.ts');
  const { namespace, url } = await locate(kube, flags.pillionNamespace);
  const way = address ?? (url ? direct(url, flags.caFile) : forwardTo(kube, namespace));
  return { ...way, token: token ?? tokenOf(kube, namespace) };
}
