import type { Command } from 'commander';
import type { CompiledPolicy, Workload } from '@pillion/engine';
import type { KubeClient } from '@pillion/kube';
import {
  type Input,
  lackingNamespaces,
  namespacesIn,
  parseSources,
  type PodTemplate,
  policiesIn,
  type Preview,
  preview,
  type Source,
  SourceReader,
  type Surroundings,
  templatesIn,
} from '@pillion/manifests';
import { UsageError } from '../failure.ts';
import { collect } from '../flag-values.ts';
import { addKubeFlags, connect, type KubeFlags } from '../kube-flags.ts';
import { warn } from '../output.ts';
import { addPolicyFlags, type PolicyFlags } from './input-flags.ts';

export interface PreviewFlags extends PolicyFlags, KubeFlags {
  filename?: string[];
  namespace?: string;
}

export function addPreviewFlags(command: Command): Command {
  command
    .option('-f, --filename <file>', 'manifests; a file, a folder or -, repeatable', collect)
    .option('-n, --namespace <name>', 'the namespace of what names none');
  return addKubeFlags(addPolicyFlags(command, "policies to use in place of the cluster's"));
}

export interface Loaded {
  input: Input;
  previews: Preview[];
}

async function fromCluster(
  kube: KubeClient,
  templates: PodTemplate[],
  defaultNamespace: string,
  given?: CompiledPolicy[],
): Promise<Surroundings> {
  const { findNamespace, readPolicies } = await import('@pillion/fleet');
  const names = [...new Set(templates.map(({ namespace }) => namespace ?? defaultNamespace))];
  const policies = given ?? (await readPolicies(kube, names));
  const namespaces = await Promise.all(names.map((name) => findNamespace(kube, name)));
  return {
    policies,
    namespaces: namespaces.filter((each) => each !== undefined),
    defaultNamespace,
  };
}

async function fetchSource(
  kube: KubeClient,
  workload: Workload,
  namespace: string,
): Promise<Source> {
  const { pathOfWorkload } = await import('@pillion/fleet');
  const object = await kube.get(pathOfWorkload({ ...workload, namespace }));
  return { file: `${workload.kind}/${workload.name}`, text: JSON.stringify(object) };
}

/** Runs the engine on each pod of the files, or of one live workload. With `--policy`, files need no cluster. */
export async function load(flags: PreviewFlags, live?: Workload): Promise<Loaded> {
  const reader = new SourceReader(flags);
  const files = await reader.read(flags.filename ?? []);
  const { manifests: policyManifests } = parseSources(await reader.read(flags.policy ?? []));
  const kube = live || !flags.policy ? await connect(flags) : undefined;
  const defaultNamespace = flags.namespace || (kube?.namespace ?? 'default');
  if (kube && live) files.push(await fetchSource(kube, live, defaultNamespace));

  const input = parseSources(files);
  if (input.manifests.length === 0) throw new UsageError('the input holds no Kubernetes object');
  const templates = templatesIn(input.manifests);
  const given = flags.policy && policiesIn(policyManifests, defaultNamespace);
  const surroundings = kube
    ? await fromCluster(kube, templates, defaultNamespace, given)
    : { policies: given ?? [], namespaces: [], defaultNamespace };
  surroundings.namespaces.push(...namespacesIn([...policyManifests, ...input.manifests]));

  const previews = preview(templates, surroundings);
  if (templates.length === 0) warn('the input has no pod, and no workload that makes pods');
  for (const name of lackingNamespaces(previews, surroundings.policies)) {
    warn(
      `policies look at the namespace "${name}", whose labels are not known: add its Namespace to the input`,
    );
  }
  return { input, previews };
}

export function nameOf({ template: { owner } }: Preview): string {
  return `${owner.kind}/${owner.name}`;
}
