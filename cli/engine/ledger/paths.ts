import { chmodSync, existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Everything is under one directory of our own, because the home itself may be one that others can read. */
export function ledgerPaths(home: string) {
  const root = join(home, 'ledger');
  return {
    root,
    file: join(root, 'ledger.sqlite'),
    /** A file whose presence shows that there must be a ledger. In version 0.1.0 it was the LevelDB folder. */
    data: join(root, 'data'),
    levelLock: join(root, 'lock'),
    levelCopy: join(root, 'data.copy'),
    levelBackup: join(root, 'data.0.1.0'),
  };
}
export type LedgerPaths = ReturnType<typeof ledgerPaths>;

export const hasLevelDb = ({ data }: LedgerPaths): boolean =>
  statSync(data, { throwIfNoEntry: false })?.isDirectory() ?? false;

export function hasLedger(home: string): boolean {
  const { file, data } = ledgerPaths(home);
  return existsSync(file) || existsSync(data);
}

/** Whoever can write the file can write an approval, so the directory is closed to all but its owner. */
export function makePrivate({ root }: Pick<LedgerPaths, 'root'>): void {
  mkdirSync(root, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(root);
  if (process.getuid && uid !== process.getuid()) throw new Error('it belongs to another user');
  if (!(mode & 0o200)) throw Object.assign(new Error('its mode forbids writing'), { code: 'EACCES' });
  chmodSync(root, 0o700);
}
