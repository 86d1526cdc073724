import type { Command } from 'commander';
import { collect } from '../flag-values.ts';

export interface PolicyFlags {
  policy?: string[];
  recursive?: boolean;
}

export function addPolicyFlags(command: Command, description: string): Command {
  return command
    .option('--policy <file>', `${description}; a file, a folder or -, repeatable`, collect)
    .option('-R, --recursive', 'also read the folders inside a folder');
}
