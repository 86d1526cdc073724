import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import which from 'which';
import { runTool, type Source } from './source.ts';

export function conda(spec: string): Source {
  return {
    folder: `conda-${spec.replace('=', '-')}`,
    description: `conda-forge's ${spec}`,
    bin: ['bin'],
    async install(folder, { env }) {
      const tool = ['micromamba', 'mamba', 'conda'].find((name) => {
        return which.sync(name, { path: env.PATH, nothrow: true });
      });
      if (!tool) throw new Error('neither micromamba nor conda is installed');
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      await runTool([tool, 'create', '--yes', '--prefix', folder, ...channel, spec], { env });
    },
  };
}

/** Unpacked rather than installed, which needs no root and registers no system service. */
export function apt(name: string): Source {
  return {
    folder: `apt-${name}`,
    description: `apt's ${name}`,
    bin: ['usr/bin', 'usr/sbin'],
    async install(folder, { env }) {
      const cwd = join(folder, 'apt');
      await mkdir(join(cwd, 'lists/partial'), { recursive: true });
      const aptGet = ['apt-get', '-o', `Dir::State::Lists=${cwd}/lists`, '-o', `Dir::Cache=${cwd}`];
      await runTool([...aptGet, 'update'], { env, cwd });
      await runTool([...aptGet, 'download', name], { env, cwd });
      for (const file of await readdir(cwd)) {
        if (file.endsWith('.deb')) await runTool(['dpkg', '-x', file, folder], { env, cwd });
      }
      await rm(cwd, { recursive: true });
    },
  };
}

/** For a program with too many libraries to unpack. It lands on PATH. */
export function aptSystemWide(name: string): Source {
  return {
    folder: `apt-${name}`,
    description: `apt's ${name}`,
    bin: [],
    async install(_folder, { env }) {
      if (process.getuid?.() !== 0) throw new Error('only root can install it');
      const aptGet = ['apt-get', '-o', 'DPkg::Lock::Timeout=300', '--yes'];
      await runTool([...aptGet, 'update'], { env });
      await runTool([...aptGet, 'install', '--no-install-recommends', name], {
        env: { ...env, DEBIAN_FRONTEND: 'noninteractive' },
      });
    },
  };
}
