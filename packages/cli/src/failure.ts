import { CommanderError } from 'commander';
import { printable } from './colour.ts';

export const EXIT = { ok: 0, finding: 1, usage: 2 } as const;

/** A mistake in what the user typed or handed over. */
export class UsageError extends Error {
  override name = 'UsageError';
}

/** By name, since importing their classes would load every package for every command. */
const USER_ERRORS = new Set(['UsageError', 'SettingsError', 'InputError']);

/** Says what went wrong, and returns the exit status. Only a bug gets a stack trace. */
export function reportFailure(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  const { name, message, stack } = error instanceof Error ? error : new Error(String(error));
  const isBug = error instanceof TypeError || error instanceof ReferenceError;
  const lines = String(isBug ? stack : message).split('\n');
  // Lines that begin with FILE:LINE are ones that an editor can follow.
  const prefix = name === 'InputError' ? '' : 'pillion: ';
  process.stderr.write(`${prefix}${lines.map(printable).join('\n')}\n`);
  return USER_ERRORS.has(name) ? EXIT.usage : EXIT.finding;
}
