import * as z from 'zod';
import type {
  Condition,
  Container,
  EnvVar,
  ObjectMeta,
  Volume,
  VolumeMount,
} from './kubernetes.ts';
import type { PolicyKind } from './policy-identity.ts';

const labelSelector = z.object({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z
    .array(
      z.object({
        key: z.string(),
        operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: z.array(z.string()).optional(),
      }),
    )
    .optional(),
});
export type LabelSelector = z.infer<typeof labelSelector>;

export const policySpecSchema = z
  .object({
    namespaceSelector: labelSelector,
    podSelector: labelSelector,
    when: z.string(),
    activation: z.enum(['OptOut', 'OptIn', 'Required']),
    mode: z.enum(['Enforce', 'Preview']),
    order: z.int32(),
    placement: z.enum(['First', 'Last']),
    initContainers: z.array(z.custom<Container>()),
    sidecars: z.array(z.custom<Container>()),
    volumes: z.array(z.custom<Volume>()),
    imagePullSecrets: z.array(z.object({ name: z.string() })),
    podLabels: z.record(z.string(), z.string()),
    podAnnotations: z.record(z.string(), z.string()),
    appContainers: z
      .object({
        when: z.string(),
        env: z.array(z.custom<EnvVar>()),
        volumeMounts: z.array(z.custom<VolumeMount>()),
      })
      .partial(),
    maxResources: z.record(z.string(), z.union([z.string(), z.number()])),
    os: z.enum(['linux', 'windows']),
    hostNetworkPods: z.enum(['Skip', 'Inject']),
  })
  .partial();
export type PolicySpec = z.infer<typeof policySpecSchema>;

export interface PolicyStatus {
  revision?: string;
  observedGeneration?: number;
  conditions?: Condition[];
}

/** A policy as Kubernetes stores it. */
export interface Policy {
  apiVersion?: string;
  kind: PolicyKind;
  metadata: ObjectMeta & { name: string };
  spec: PolicySpec;
  status?: PolicyStatus;
}
