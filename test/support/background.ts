import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** Starts a command that runs until it is stopped. What it prints gathers in `stdout` and `stderr`. */
export function background([program, ...args]: string[], env: NodeJS.ProcessEnv = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  const exited = once(child, 'exit');
  const running = {
    stdout: '',
    stderr: '',
    async stop() {
      child.kill();
      await exited;
    },
  };
  child.stdout.setEncoding('utf8').on('data', (text) => (running.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (running.stderr += text));
  return running;
}
