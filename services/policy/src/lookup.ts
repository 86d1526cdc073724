import {
  KEYS,
  type KubeObject,
  type NamespaceInfo,
  namespaceInfo,
  type Policy,
  POLICY_KINDS,
  readNames,
  readSwitch,
} from '@pillion/api';
import type { PolicyRequest } from '@pillion/bus';
import { type CompiledPolicy, compilePolicy, isInScope, isOptedIn } from '@pillion/engine';
import { type KubeClient, NAMESPACES, pathOf, policyResource } from '@pillion/kube';
import type { Catalog } from './catalog.ts';
import { type NamedSet, nameSet, type Scopes } from './scopes.ts';

export interface Scope {
  namespace: NamespaceInfo;
  sets: NamedSet[];
}

export interface Sources {
  catalog: Catalog;
  scopes: Scopes;
  kube: KubeClient;
}

const OBJECT_NAME = /^[a-z0-9][a-z0-9.-]{0,252}$/;
/** Within the time that admission waits for a lookup. */
const LIVE = { timeoutMs: 1500 };

function missingNames({ namespace, sets }: Scope, include: string[]): string[] {
  const wanted = new Set([...readNames(namespace.annotations[KEYS.require]), ...include]);
  return [...wanted].filter((name) => !sets.some(({ names }) => names.has(name)));
}

async function readPolicies(
  kube: KubeClient,
  namespace: NamespaceInfo,
  name: string,
): Promise<CompiledPolicy[]> {
  if (!OBJECT_NAME.test(name)) return [];
  const found = await Promise.all(
    POLICY_KINDS.map((kind) => {
      const where = { name, namespace: kind === 'SidecarPolicy' ? namespace.name : undefined };
      return kube.find<Policy>(pathOf(policyResource(kind), where), LIVE);
    }),
  );
  return found
    .flatMap((policy) => (policy ? [compilePolicy(policy)] : []))
    .filter((policy) => isInScope(policy, namespace));
}

async function lookUpLive(
  { kube, scopes }: Sources,
  request: PolicyRequest<'lookup'>,
): Promise<Scope> {
  const { namespace: name, include } = request;
  const object =
    OBJECT_NAME.test(name) && (await kube.find<KubeObject>(pathOf(NAMESPACES, { name }), LIVE));
  if (!object) throw new Error(`the namespace ${JSON.stringify(name)} does not exist`);
  const namespace = namespaceInfo(object);
  const sets = scopes.of(namespace);

  const late: CompiledPolicy[] = [];
  for (const missing of missingNames({ namespace, sets }, include)) {
    const found = await readPolicies(kube, namespace, missing);
    // One that is really missing refuses the pod, so the rest need not be read.
    if (found.length === 0) break;
    late.push(...found);
  }
  return { namespace, sets: late.length > 0 ? [...sets, nameSet(late)] : sets };
}

/**
 * The API server can know of a namespace, label or policy before the watch brings it. So an answer
 * from the catalog that would leave a pod bare, or refuse it, is first checked against the source.
 */
export function lookUp(sources: Sources, request: PolicyRequest<'lookup'>): Scope | Promise<Scope> {
  const namespace = sources.catalog.namespace(request.namespace);
  if (
    namespace &&
    isOptedIn(namespace) &&
    readSwitch(namespace.labels[KEYS.injection]) === 'enabled'
  ) {
    const scope = { namespace, sets: sources.scopes.of(namespace) };
    if (missingNames(scope, request.include).length === 0) return scope;
  }
  return lookUpLive(sources, request);
}
