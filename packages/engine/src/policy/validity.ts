// What the API server would reject in the pod, said in terms of the policy. It is checked once as
// written, passing over expressions, and again as rendered. No problem quotes an env value.
import type { Container, Resources, Volume } from '@pillion/api';
import { milli } from '../quantity.ts';
import type { AppParts, PodParts } from './compile.ts';

/** Whether a string has its final value. */
type IsKnown = (text: string) => boolean;
type Problems = Generator<string, void>;

const LABEL_VALUE = /^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/;
const ENV_NAME = /^[ -<>-~]+$/;
const PORT_NAME = /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/;
const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'];
const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep'];
const REQUIRED_IN_VOLUME = {
  configMap: 'name',
  secret: 'secretName',
  hostPath: 'path',
  persistentVolumeClaim: 'claimName',
  csi: 'driver',
};

type Fields = Record<string, unknown>;
const isPort = (port: number): boolean => port >= 1 && port <= 65_535;
const repeats = (values: unknown[], index: number): boolean =>
  values.indexOf(values[index]) < index;

function* under(path: string, problems: Iterable<string>): Problems {
  for (const problem of problems) yield `${path}.${problem}`;
}

function* envProblems({ env }: Pick<Container, 'env'>, isKnown: IsKnown): Problems {
  for (const [index, { name = '', value, valueFrom }] of (env ?? []).entries()) {
    if (isKnown(name) && !ENV_NAME.test(name)) yield `env[${index}].name: is not a valid name`;
    if (value && valueFrom) yield `env[${index}]: has both value and valueFrom`;
    if (valueFrom && Object.keys(valueFrom).length !== 1) {
      yield `env[${index}].valueFrom: must have exactly one source`;
    }
  }
}

function* mountProblems(
  { volumeMounts }: Pick<Container, 'volumeMounts'>,
  isKnown: IsKnown,
): Problems {
  const paths = (volumeMounts ?? []).map(({ mountPath }) => mountPath);
  for (const [index, { name, mountPath, subPath, subPathExpr }] of (volumeMounts ?? []).entries()) {
    const at = `volumeMounts[${index}]`;
    if (!name) yield `${at}.name: is empty`;
    if (!mountPath) yield `${at}.mountPath: is empty`;
    else if (repeats(paths, index)) yield `${at}.mountPath: is mounted twice`;
    if (subPath && subPathExpr) yield `${at}: has both subPath and subPathExpr`;
    const inner = subPath ?? subPathExpr ?? '';
    if (isKnown(inner) && (inner.startsWith('/') || inner.split('/').includes('..'))) {
      yield `${at}: its subPath must be relative, without ".."`;
    }
  }
}

function* portProblems({ ports }: Container, isKnown: IsKnown): Problems {
  const names = (ports ?? []).map(({ name }) => name);
  for (const [index, { containerPort, hostPort, name }] of (ports ?? []).entries()) {
    if (!isPort(containerPort) || (hostPort && !isPort(hostPort))) {
      yield `ports[${index}]: must be from 1 to 65535`;
    }
    if (name && isKnown(name) && (!PORT_NAME.test(name) || repeats(names, index))) {
      yield `ports[${index}].name: must be unique, and at most 15 lower-case letters, digits and hyphens`;
    }
  }
}

export function* resourceProblems(resources: Resources | null | undefined): Problems {
  for (const side of ['requests', 'limits'] as const) {
    for (const [name, amount] of Object.entries(resources?.[side] ?? {})) {
      if (!(milli(amount) >= 0)) yield `${side}.${name}: is not a quantity of zero or more`;
    }
  }
  for (const [name, request] of Object.entries(resources?.requests ?? {})) {
    const limit = resources?.limits?.[name];
    if (milli(request) > milli(limit))
      yield `requests.${name}: ${request} is above its limit of ${limit}`;
    else if (/\/|^hugepages-/.test(name) && milli(request) !== milli(limit)) {
      yield `requests.${name}: needs a limit of the same amount`;
    }
  }
}

function* handlerProblems(container: Container, isSidecar: boolean): Problems {
  const hooks = (container.lifecycle ?? {}) as Fields;
  const handlers = [
    ...PROBES.map((probe) => [probe, container[probe]]),
    ...['postStart', 'preStop'].map((hook) => [`lifecycle.${hook}`, hooks[hook]]),
  ] as [string, Fields | undefined][];
  for (const [field, handler] of handlers) {
    if (!handler) continue;
    if (!isSidecar) yield `${field}: only a sidecar can have one`;
    else if (HANDLERS.filter((kind) => handler[kind]).length !== 1) {
      yield `${field}: must have exactly one action, such as exec or httpGet`;
    }
  }
}

function* containerProblems(container: Container, isSidecar: boolean, isKnown: IsKnown): Problems {
  const { image = '', restartPolicy, securityContext } = container;
  if (!image.trim()) yield 'image: is empty';
  else if (isKnown(image) && /\s/.test(image)) yield 'image: has white space in it';
  if (restartPolicy && isSidecar !== (restartPolicy === 'Always')) {
    yield 'restartPolicy: Always is what makes a sidecar; leave it out';
  }
  const { privileged, allowPrivilegeEscalation } = (securityContext ?? {}) as Fields;
  if (privileged && allowPrivilegeEscalation === false) {
    yield 'securityContext: a privileged container cannot forbid privilege escalation';
  }
  yield* envProblems(container, isKnown);
  yield* mountProblems(container, isKnown);
  yield* portProblems(container, isKnown);
  yield* under('resources', resourceProblems(container.resources));
  yield* handlerProblems(container, isSidecar);
}

function* volumeProblems(volume: Volume): Problems {
  const [, second] = Object.keys(volume).filter((field) => field !== 'name');
  if (second) yield `${second}: a volume has only one source`;
  for (const [source, field] of Object.entries(REQUIRED_IN_VOLUME)) {
    if (volume[source] && !(volume[source] as Fields)[field]) yield `${source}.${field}: is empty`;
  }
}

export function* podProblems(parts: PodParts, isKnown: IsKnown = () => true): Problems {
  for (const list of ['initContainers', 'sidecars'] as const) {
    for (const [index, container] of parts[list].entries()) {
      yield* under(
        `spec.${list}[${index}]`,
        containerProblems(container, list === 'sidecars', isKnown),
      );
    }
  }
  for (const [index, volume] of parts.volumes.entries()) {
    yield* under(`spec.volumes[${index}]`, volumeProblems(volume));
  }
  for (const [index, { name }] of parts.imagePullSecrets.entries()) {
    if (!name) yield `spec.imagePullSecrets[${index}].name: is empty`;
  }
  for (const [key, value] of Object.entries(parts.podLabels)) {
    if (isKnown(value) && !LABEL_VALUE.test(value)) {
      yield `spec.podLabels.${key}: a label value is at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`;
    }
  }
}

export function* appProblems(parts: AppParts, isKnown: IsKnown = () => true): Problems {
  yield* under('spec.appContainers', envProblems(parts, isKnown));
  yield* under('spec.appContainers', mountProblems(parts, isKnown));
}
