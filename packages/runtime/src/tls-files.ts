import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { followFiles } from './follow-files.ts';
import { type Log, messageOf } from './log.ts';
import { SettingsError } from './settings.ts';

export interface KeyPair {
  cert: string;
  key: string;
}

interface Paths {
  tlsCertFile: string;
  tlsKeyFile: string;
}

export function readKeyPair({ tlsCertFile, tlsKeyFile }: Paths): KeyPair {
  try {
    const pair = { cert: readFileSync(tlsCertFile, 'utf8'), key: readFileSync(tlsKeyFile, 'utf8') };
    createSecureContext(pair);
    return pair;
  } catch (cause) {
    const problem = `and --tls-key-file are not a certificate and its key: ${messageOf(cause)}`;
    throw new SettingsError([['tlsCertFile', problem]], { cause });
  }
}

/** Hands over each new pair. While only one of the two files has changed, the old pair stays. */
export function followKeyPair(
  paths: Paths,
  current: KeyPair,
  use: (pair: KeyPair) => void,
  log: Log,
): void {
  function load(): void {
    const next = readKeyPair(paths);
    if (next.cert === current.cert) return;
    use((current = next));
    log.info('loaded a new certificate');
  }
  followFiles([paths.tlsCertFile, paths.tlsKeyFile], load, (error) =>
    log.warn({ problem: messageOf(error) }, 'keeping the old certificate'),
  );
}
