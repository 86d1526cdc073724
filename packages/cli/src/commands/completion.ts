import { Argument, type Command } from 'commander';
import { SCRIPTS } from '../completion-scripts.ts';
import { examples } from '../help.ts';

export function define(command: Command): void {
  command
    .description('print the script that completes this command in a shell')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .addHelpText(
      'after',
      examples({
        'In ~/.bashrc': 'source <(pillion completion bash)',
        'In ~/.zshrc, after compinit': 'source <(pillion completion zsh)',
        'For fish': 'pillion completion fish > ~/.config/fish/completions/pillion.fish',
      }),
    )
    .action((shell: string) => void process.stdout.write(SCRIPTS[shell] ?? ''));
}
