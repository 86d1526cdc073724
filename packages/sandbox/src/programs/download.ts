import { createHash } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type InstallContext, runTool, type Source } from './source.ts';

export interface Archive {
  /** Of a .tar.gz file. */
  url: string;
  /** Where the programs are inside it. */
  bin: string;
  /** Known in advance (but not for every platform), or listed in a file such as SHA256SUMS. */
  checksum: { sha512: string | undefined } | { sha256List: string };
}

const PROGRESS_STEP_BYTES = 10_000_000;

async function get(url: string): Promise<Response> {
  const response = await fetch(url).catch((cause: unknown) => {
    throw new Error(`cannot reach ${new URL(url).host}`, { cause });
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

async function expectedDigest({ url, checksum }: Archive): Promise<string | undefined> {
  if ('sha512' in checksum) return checksum.sha512;
  const lines = (await (await get(checksum.sha256List)).text()).split('\n');
  const entries = lines.map((line) => line.trim().split(/\s+\*?/));
  return entries.find(([, file]) => file === basename(url))?.[0];
}

async function save(archive: Archive, file: string, { progress }: InstallContext): Promise<void> {
  const expected = await expectedDigest(archive);
  if (!expected) throw new Error('no checksum is published for this platform');
  const hash = createHash('sha512' in archive.checksum ? 'sha512' : 'sha256');
  const { body } = await get(archive.url);

  async function* measured(): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      bytes += chunk.length;
      if (bytes % PROGRESS_STEP_BYTES < chunk.length) progress(`  ${Math.round(bytes / 1e6)} MB`);
      hash.update(chunk);
      yield chunk;
    }
  }
  await writeFile(file, measured());
  if (hash.digest('hex') !== expected) throw new Error('its checksum is not the published one');
}

export function download(archive: Archive): Source {
  return {
    folder: basename(archive.url, '.tar.gz'),
    description: archive.url,
    bin: [archive.bin],
    async install(folder, context) {
      const { env } = context;
      if (env.PILLION_NO_DOWNLOADS) throw new Error('PILLION_NO_DOWNLOADS is set');
      const file = join(folder, 'archive.tar.gz');
      await mkdir(folder);
      await save(archive, file, context);
      await runTool(['tar', '-xzf', file, '-C', folder], { env });
      await rm(file);
    },
  };
}
