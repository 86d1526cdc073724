#!/usr/bin/env node
import { Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { reportFailure } from './failure.ts';
import { addCommands } from './lazy-commands.ts';

const program = new Command('pillion')
  .description('Puts sidecars into Kubernetes pods, and remembers every decision.')
  .version(manifest.version)
  .exitOverride();

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  process.exit(error.code === 'EPIPE' ? 0 : reportFailure(error));
});

try {
  await addCommands(program, process.argv.slice(2), {
    audit: () => import('./commands/audit.ts'),
    serve: () => import('./commands/serve.ts'),
    dev: () => import('./commands/dev.ts'),
    bootstrap: () => import('./commands/bootstrap.ts'),
  });
  await program.parseAsync();
} catch (error) {
  process.exit(reportFailure(error));
}
