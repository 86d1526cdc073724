import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { download } from './download.ts';
import { findProgram } from './find.ts';
import { apt, conda } from './package-managers.ts';

const root = mkdtempSync(join(tmpdir(), 'pillion-programs-'));
const release = join(root, 'release');
mkdirSync(release);
writeFileSync(join(release, 'pillion-greeter'), '#!/bin/sh\necho hello\n', { mode: 0o755 });
const archive = execFileSync('tar', ['-czf', '-', '-C', root, 'release']);
const digest = (algorithm) => createHash(algorithm).update(archive).digest('hex');

let origin, files, requests, env;
const server = createServer(({ url }, response) => {
  requests.push(url);
  response.writeHead(files[url] ? 200 : 404).end(files[url]);
});

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${server.address().port}`;
});
beforeEach(() => {
  requests = [];
  files = {
    '/greeter.tar.gz': archive,
    '/SHA256SUMS': `${'0'.repeat(64)}  other.tar.gz\n${digest('sha256')}  greeter.tar.gz\n`,
  };
  env = { PATH: process.env.PATH, PILLION_CACHE_DIR: mkdtempSync(join(root, 'a cache ')) };
});
afterAll(() => {
  server.close();
  rmSync(root, { recursive: true });
});

const official = (checksum = { sha512: digest('sha512') }, file = 'greeter.tar.gz') =>
  download({ url: `${origin}/${file}`, bin: 'release', checksum });
const find = (sources, progress) =>
  findProgram({ names: ['pillion-greeter'], sources, advice: 'Install it.' }, { env, progress });

test('a program on PATH is used as it is', async () => {
  env.PATH = release;
  expect(await find([official()])).toBe(join(release, 'pillion-greeter'));
  expect(requests).toEqual([]);
});

test.each([
  ['known in advance', () => ({ sha512: digest('sha512') })],
  ['listed beside it', () => ({ sha256List: `${origin}/SHA256SUMS` })],
])('a download with a checksum %s runs, and shows progress', async (_, checksum) => {
  const lines = [];
  const program = await find([official(checksum())], (line) => lines.push(line));
  expect(execFileSync(program, { encoding: 'utf8' })).toBe('hello\n');
  expect(lines).toEqual([`Getting pillion-greeter from ${origin}/greeter.tar.gz`]);
});

test('many callers, at once or later, share one download', async () => {
  const found = await Promise.all([1, 2, 3].map(() => find([official()])));
  expect(new Set([...found, await find([official()])]).size).toBe(1);
  expect(requests).toEqual(['/greeter.tar.gz']);
});

test('a damaged download is refused, and spoils no later one', async () => {
  files['/greeter.tar.gz'] = archive.subarray(1);
  await expect(find([official()])).rejects.toThrow('its checksum is not the published one');
  files['/greeter.tar.gz'] = archive;
  expect(readFileSync(await find([official()]), 'utf8')).toContain('hello');
});

test('an install that was cut short is done again', async () => {
  const bin = join(env.PILLION_CACHE_DIR, 'greeter/release');
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, 'pillion-greeter'), '#!/bi', { mode: 0o755 });
  expect(readFileSync(await find([official()]), 'utf8')).toContain('hello');
});

test('a source that fails gives way to the next', async () => {
  await find([official(undefined, 'gone.tar.gz'), official()]);
  expect(requests).toEqual(['/gone.tar.gz', '/greeter.tar.gz']);
});

test('PILLION_NO_DOWNLOADS keeps it off the network', async () => {
  env.PILLION_NO_DOWNLOADS = '1';
  await expect(find([official()])).rejects.toThrow('PILLION_NO_DOWNLOADS is set');
  expect(requests).toEqual([]);
});

test('where nothing works, the message gives each cause and what to do', async () => {
  env.PATH = join(root, 'empty');
  const sources = [conda('greeter'), apt('greeter'), official({ sha512: undefined })];
  await expect(find(sources)).rejects.toThrow(
    [
      'pillion-greeter is not on PATH, and cannot be had from:',
      "  conda-forge's greeter: neither micromamba nor conda is installed",
      "  apt's greeter: apt-get is not installed",
      `  ${origin}/greeter.tar.gz: no checksum is published for this platform`,
      'Install it.',
    ].join('\n'),
  );
});
