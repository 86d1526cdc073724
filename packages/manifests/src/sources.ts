import { createReadStream, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { LIMITS } from '@pillion/api';
import { errorAt, InputError } from './input-error.ts';

export interface Source {
  file: string;
  text: string;
}

const STDIN = '-';
const MANIFEST_FILE = /\.(ya?ml|json)$/i;

/** Reads files, folders and standard input, up to one limit for all of them. */
export class SourceReader {
  readonly #recursive: boolean;
  #bytesLeft: number = LIMITS.cliInputBytes;
  #stdinRead = false;

  constructor({ recursive = false } = {}) {
    this.#recursive = recursive;
  }

  async read(paths: string[]): Promise<Source[]> {
    const sources: Source[] = [];
    for (const path of paths) {
      try {
        const files = path !== STDIN && statSync(path).isDirectory() ? this.#list(path) : [path];
        if (files.length === 0) throw errorAt({ file: path }, 'has no .yaml, .yml or .json file');
        for (const file of files) sources.push(await this.#readFile(file));
      } catch (error) {
        const { errno = 0, path: file = path } = error as NodeJS.ErrnoException;
        const [, description] = getSystemErrorMap().get(errno) ?? [];
        throw description ? errorAt({ file }, description) : error;
      }
    }
    return sources;
  }

  #list(folder: string): string[] {
    return readdirSync(folder, { withFileTypes: true })
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (entry.isDirectory()) return this.#recursive ? this.#list(path) : [];
        return MANIFEST_FILE.test(entry.name) ? [path] : [];
      });
  }

  async #readFile(path: string): Promise<Source> {
    const file = path === STDIN ? '<stdin>' : path;
    const chunks: Buffer[] = [];
    for await (const chunk of this.#open(path)) {
      this.#bytesLeft -= chunk.length;
      if (this.#bytesLeft < 0) {
        throw errorAt({ file }, `the input is over the limit of ${LIMITS.cliInputBytes >> 20} MiB`);
      }
      chunks.push(chunk);
    }
    const bytes = Buffer.concat(chunks);
    const decoder = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true });
    try {
      return { file, text: decoder.decode(bytes) };
    } catch {
      throw errorAt({ file }, `is not valid ${decoder.encoding.toUpperCase()}: save it as UTF-8`);
    }
  }

  #open(path: string): AsyncIterable<Buffer> | Buffer[] {
    if (path !== STDIN) {
      // A pipe has no size to check beforehand. For a file, a stream only takes longer to start.
      const stats = statSync(path);
      const fits = stats.isFile() && stats.size <= this.#bytesLeft;
      return fits ? [readFileSync(path)] : createReadStream(path);
    }
    if (this.#stdinRead) throw new InputError('standard input ("-") can be read only once');
    this.#stdinRead = true;
    return process.stdin;
  }
}
