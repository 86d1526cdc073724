// The suite also runs on the oldest Kubernetes that is claimed, which lacks these.
import { test } from '@jest/globals';
import { findProgram } from '@pillion/sandbox';
import { outputOf, run } from './run.ts';

/** The minor version in which each is first on by default. */
const SINCE = {
  debugCopiesDropAnnotations: 31,
  recursiveReadOnly: 31,
  relaxedEnvNames: 32,
  resize: 33,
  podLevelResources: 34,
  everyCelLibrary: 34,
};

const version = await outputOf(run([await findProgram('kube-apiserver'), '--version']));
const minor = Number(/v1\.(\d+)/.exec(version)[1]);

export const kubernetesHas = (feature: keyof typeof SINCE) => minor >= SINCE[feature];

export const testWith = (feature: keyof typeof SINCE) =>
  kubernetesHas(feature) ? test : test.skip;
