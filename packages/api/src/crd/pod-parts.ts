// Kubernetes' own schemas, with what Pillion asks of them besides.
import kubernetes from './kubernetes-schemas.generated.json' with { type: 'json' };
import { NAME, oneSourceOf, RUNS_ONCE, SIDECAR_RESTARTS } from './rules.ts';
import { rules, type Schema } from './schema.ts';

const { Container, Volume } = kubernetes;
const { env, volumeMounts, resources } = Container.properties;

const name = (description: string): Schema => ({
  description,
  type: 'string',
  maxLength: 63,
  ...rules(NAME),
});

const container: Schema = {
  ...Container,
  required: ['name', 'image'],
  properties: {
    ...Container.properties,
    name: name('Unique in the pod. It cannot hold an expression.'),
    image: { description: 'The image to run.', type: 'string', minLength: 1 },
  },
};

export const SIDECAR: Schema = { ...container, ...rules(SIDECAR_RESTARTS) };
export const INIT_CONTAINER: Schema = { ...container, ...rules(...RUNS_ONCE) };
export const VOLUME: Schema = {
  ...Volume,
  properties: {
    ...Volume.properties,
    name: name('What mounts call it. It cannot hold an expression.'),
  },
  ...rules(oneSourceOf(Object.keys(Volume.properties).filter((field) => field !== 'name'))),
};
export const ENV_VAR: Schema = env.items;
export const VOLUME_MOUNT: Schema = volumeMounts.items;
export const QUANTITY: Schema = resources.properties.limits.additionalProperties;
