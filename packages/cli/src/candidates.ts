import type { Command } from 'commander';
import { addCommands, type Loaders } from './lazy-commands.ts';

function candidatesAfter(program: Command, words: string[], current: string): readonly string[] {
  const command = words.reduce(
    (at, word) => at.commands.find((each) => each.name() === word) ?? at,
    program,
  );
  const help = command.createHelp();
  const options = help.visibleOptions(command);
  const previous = words.at(-1) ?? '';
  const awaiting = options.find(
    ({ required, long, short }) => required && [long, short].includes(previous),
  );
  if (awaiting) return awaiting.argChoices ?? [];
  if (current.startsWith('-')) return options.flatMap(({ long }) => long ?? []);
  return [
    ...help.visibleCommands(command).map((each) => each.name()),
    ...(command.registeredArguments[0]?.argChoices ?? []),
  ];
}

/** Prints what the last of these words could become, read from the commands' own definitions. */
export async function printCandidates(
  program: Command,
  words: string[],
  loaders: Loaders,
): Promise<void> {
  const [earlier, current = ''] = [words.slice(0, -1), words.at(-1)];
  // Names alone will do for the first word, and loading every command is slow.
  if (earlier.length === 0) for (const name of Object.keys(loaders)) program.command(name);
  else await addCommands(program, earlier, loaders);
  const found = candidatesAfter(program, earlier, current).filter((each) =>
    each.startsWith(current),
  );
  process.stdout.write(found.map((each) => `${each}\n`).join(''));
}
