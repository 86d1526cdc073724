import type { Command } from 'commander';

export interface CommandModule {
  /** Gives a named command its help, flags and action. `args` are the words after its name. */
  define(command: Command, args: string[]): void | Promise<void>;
}

export type Loaders = Record<string, () => Promise<CommandModule>>;

/** Loads only the command that is about to run, or all of them for help. */
export async function addCommands(
  parent: Command,
  [wanted = '', ...args]: string[],
  loaders: Loaders,
): Promise<void> {
  for (const [name, load] of Object.entries(loaders)) {
    if (Object.hasOwn(loaders, wanted) && name !== wanted) continue;
    await (await load()).define(parent.command(name), args);
  }
}
