#!/usr/bin/env node
// An offline `inject` runs once a file in hooks and pipelines, and would spend most of its time
// compiling JavaScript. So it has a bundle of its own whose bytecode is kept, which on Node 20 is
// possible only for a plain script. This file is built as CommonJS, which also starts sooner.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** The cache only saves time, and an installation may well be read-only. */
function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function runWithCodeCache(filename: string): void {
  const cache = `${filename}.${process.version}-${process.arch}.cache`;
  const cachedData = ifPossible(() => readFileSync(cache));
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
  if (!cachedData) {
    // At the end, when every function that a run needs has been compiled.
    process.once('beforeExit', () =>
      ifPossible(() => {
        writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
        renameSync(`${cache}.${process.pid}`, cache);
      }),
    );
  }
  (script.runInThisContext() as (load: typeof require) => void)(require);
}

const [command, ...args] = process.argv.slice(2);
if (command === 'inject' && args.some((arg) => /^--policy(=|$)/.test(arg))) {
  runWithCodeCache(join(__dirname, 'offline.js'));
} else {
  const main = './chunks/main.js';
  void import(main);
}
