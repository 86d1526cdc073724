import { readFileSync } from 'node:fs';
import { followFiles, type Log, messageOf, SettingsError } from '@pillion/runtime';
import { Keyring } from '@pillion/trail';

function read(path: string): Keyring {
  try {
    const keyring = Keyring.parse(readFileSync(path, 'utf8'));
    if (!keyring.signerId) throw new Error('holds no private key');
    return keyring;
  } catch (cause) {
    throw new SettingsError([['signingKeyFile', messageOf(cause)]], { cause });
  }
}

/** Returns what gives the keys as the file now has them. A file that goes bad changes nothing. */
export function followSigningKeys(path: string | undefined, log: Log): () => Keyring {
  if (!path) {
    log.warn('there is no --signing-key-file, so checkpoints are not signed');
    const none = new Keyring();
    return () => none;
  }
  let keyring = read(path);
  const load = (): void => {
    const next = read(path);
    if (next.signerId !== keyring.signerId)
      log.info({ key: next.signerId }, 'loaded a new signing key');
    keyring = next;
  };
  followFiles([path], load, (error) =>
    log.warn({ problem: messageOf(error) }, 'keeping the old signing key'),
  );
  return () => keyring;
}
