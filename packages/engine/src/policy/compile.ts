import {
  type Container,
  type DefaultedPolicySpec,
  describePolicy,
  type EnvVar,
  LIMITS,
  type Policy,
  POLICY_DEFAULTS,
  type PolicyKind,
  type PolicySpec,
  type StringMap,
  type Volume,
  type VolumeMount,
} from '@pillion/api';
import { digestOf } from '../digest.ts';
import { OPEN, type Template, TemplateCompiler } from '../expressions/template.ts';
import { type Requirement, requirementsOf } from './selectors.ts';
import { appProblems, podProblems } from './validity.ts';

export interface PolicyRef {
  kind: PolicyKind;
  name: string;
  revision: string;
}

/** What a policy adds once to a pod. */
export interface PodParts {
  initContainers: Container[];
  sidecars: Container[];
  volumes: Volume[];
  imagePullSecrets: { name: string }[];
  podLabels: StringMap;
  podAnnotations: StringMap;
}

/** What a policy adds to each of the pod's own containers. */
export interface AppParts {
  env: EnvVar[];
  volumeMounts: VolumeMount[];
}

/** All that can be worked out once for a revision. */
export interface CompiledPolicy extends PolicyRef {
  namespace: string | undefined;
  /** How messages name it. */
  title: string;
  spec: DefaultedPolicySpec;
  namespaceSelector: Requirement[];
  podSelector: Requirement[];
  when: Template<boolean>;
  /** As written, with its expressions still in it. */
  parts: PodParts;
  renderPod: Template<PodParts>;
  app: { when: Template<boolean>; render: Template<AppParts> } | undefined;
  /** Why it cannot be used, each with its field. Empty for a usable policy. */
  problems: string[];
}

/** Defaults are left out, so that it is the same offline, and after a release adds one. */
export function revisionOf(spec: PolicySpec): string {
  const defaults: Record<string, unknown> = POLICY_DEFAULTS;
  const chosen = Object.entries(spec).filter(([field, value]) => value !== defaults[field]);
  return digestOf(Object.fromEntries(chosen));
}

function sizeProblems(spec: PolicySpec, { initContainers, sidecars }: PodParts): string[] {
  if (Buffer.byteLength(JSON.stringify(spec)) > LIMITS.policyBytes) {
    return [`spec: is larger than the limit of ${LIMITS.policyBytes / 1024} KiB`];
  }
  return initContainers.length + sidecars.length > LIMITS.containersPerPolicy
    ? [`spec: has more than the limit of ${LIMITS.containersPerPolicy} containers`]
    : [];
}

/** Never throws: a policy that cannot be used says so in `problems`. */
export function compilePolicy({ kind, metadata, spec: written = {} }: Policy): CompiledPolicy {
  const spec = { ...POLICY_DEFAULTS, ...written };
  const parts: PodParts = {
    initContainers: spec.initContainers ?? [],
    sidecars: spec.sidecars ?? [],
    volumes: spec.volumes ?? [],
    imagePullSecrets: spec.imagePullSecrets ?? [],
    podLabels: spec.podLabels ?? {},
    podAnnotations: spec.podAnnotations ?? {},
  };
  const { when: appWhen, env = [], volumeMounts = [] } = spec.appContainers ?? {};
  const compiler = new TemplateCompiler();
  const isLiteral = (text: string): boolean => !text.includes(OPEN);
  return {
    kind,
    name: metadata.name,
    namespace: kind === 'SidecarPolicy' ? metadata.namespace : undefined,
    revision: revisionOf(written),
    title: describePolicy({ kind, name: metadata.name }),
    spec,
    namespaceSelector: requirementsOf(spec.namespaceSelector),
    podSelector: requirementsOf(spec.podSelector),
    when: compiler.condition(spec.when, 'spec.when', 'pod'),
    parts,
    renderPod: compiler.value(parts, 'spec', 'pod'),
    app: spec.appContainers && {
      when: compiler.condition(appWhen, 'spec.appContainers.when', 'container'),
      render: compiler.value({ env, volumeMounts }, 'spec.appContainers', 'container'),
    },
    problems: [
      ...sizeProblems(written, parts),
      ...compiler.problems,
      ...podProblems(parts, isLiteral),
      ...appProblems({ env, volumeMounts }, isLiteral),
    ],
  };
}

export function refOf({ kind, name, revision }: PolicyRef): PolicyRef {
  return { kind, name, revision };
}
