import { fileURLToPath } from 'node:url';

/** The path of a file that the build puts in dist/audit. This code runs from dist/chunks. */
export function bundled(name: string): string {
  return fileURLToPath(new URL(`../audit/${name}`, import.meta.url));
}
