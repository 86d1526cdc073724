export * from './client.ts';
export * from './errors.ts';
export * from './list-and-watch.ts';
export * from './paths.ts';
