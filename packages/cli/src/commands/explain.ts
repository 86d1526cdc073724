import type { Command } from 'commander';
import { printData } from '../data.ts';
import { EXIT, UsageError } from '../failure.ts';
import { examples } from '../help.ts';
import { explanationOf, formatExplanation } from '../offline/explanation.ts';
import { addPreviewFlags, load, type PreviewFlags } from '../offline/load.ts';
import { outputOption } from '../output.ts';
import { parseWorkload } from '../workload-argument.ts';

type Flags = PreviewFlags & { output?: 'json' | 'yaml' };

async function explain(
  target: string | undefined,
  name: string | undefined,
  flags: Flags,
): Promise<void> {
  if (Boolean(target) === Boolean(flags.filename)) {
    throw new UsageError('say what to explain: either -f FILE, or KIND/NAME');
  }
  const live = target ? await parseWorkload(name ? `${target}/${name}` : target) : undefined;
  const items = (await load(flags, live)).previews.map(explanationOf);
  if (flags.output) printData({ items }, flags.output);
  else process.stdout.write(items.map(formatExplanation).join('\n'));
  if (items.some(({ refusal }) => refusal)) process.exitCode = EXIT.finding;
}

export function define(command: Command): void {
  addPreviewFlags(command)
    .description('say why each policy applies to a pod or does not, with a diff')
    .usage('[options] (-f FILE | KIND/NAME)')
    .argument('[kind]')
    .argument('[name]')
    .addOption(outputOption(['json', 'yaml']))
    .addHelpText(
      'after',
      examples({
        'Why does this Deployment get no sidecar?': 'pillion explain deployment/web -n shop',
        'Explain a file, with no cluster': 'pillion explain -f app.yaml --policy policies',
        'Try a policy on a live workload': 'pillion explain sts/db --policy backup.yaml',
      }),
    )
    .action(explain);
}
