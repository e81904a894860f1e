import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const spawning = (file: string) => (line: string) =>
  spawnSync(process.execPath, [fileURLToPath(new URL(file, import.meta.url)), ...line.split(' ')], {
    encoding: 'utf8',
  });

export const simulate = spawning('simulate.ts');
export const playBacklogWithout = spawning('backlog.ts');
