export * from './client.ts';
export { hasCode, KubeError } from './errors.ts';
export * from './list-and-watch.ts';
export * from './paths.ts';
export * from './port-forward.ts';
export * from './service-pods.ts';
