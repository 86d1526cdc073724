import { runProgram } from './program.ts';

await runProgram({
  inject: () => import('./commands/inject.ts'),
  explain: () => import('./commands/explain.ts'),
  status: () => import('./commands/status.ts'),
  restart: () => import('./commands/restart.ts'),
  check: () => import('./commands/check.ts'),
  audit: () => import('./commands/audit.ts'),
  serve: () => import('./commands/serve.ts'),
  dev: () => import('./commands/dev.ts'),
  bootstrap: () => import('./commands/bootstrap.ts'),
  completion: () => import('./commands/completion.ts'),
});
