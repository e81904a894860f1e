import { posix } from 'node:path';
import { HOLES, hole } from './holes.ts';
import { SCHEME, type Target } from './targets.ts';

const SAME_SCHEME: Record<string, string> = { s3a: 's3', s3n: 's3', abfs: 'abfss', wasb: 'wasbs' };

/** A path as Spark and `dbutils.fs` take it, where one with no scheme is on DBFS. */
export function path(text: string, delta = false): Target {
  const [prefix = '', written = 'dbfs', slashes = ''] = SCHEME.exec(text) ?? [];
  // A hole at the start may hold any scheme.
  if (!prefix && text.search(HOLES) === 0) return { kind: 'path', name: tidy(text), delta };
  const scheme = SAME_SCHEME[written.toLowerCase()] ?? written.toLowerCase();
  const rest = text.slice(prefix.length);
  if (scheme !== 'dbfs' && scheme !== 'file') return { kind: 'path', name: `${scheme}:${slashes}${tidy(rest)}`, delta };
  const absolute = tidy(`/${rest}`);
  // These three are the same storage from the driver as from anywhere else.
  const shared = /^\/(Volumes|Workspace)(\/|$)/.test(absolute) || scheme === 'dbfs';
  const name = shared ? `dbfs:${absolute}` : `file:${absolute}`.replace(/^file:\/dbfs(?=\/|$)/, 'dbfs:');
  return { kind: 'path', name, delta };
}

/** A path as Python's own file functions take it. */
export function localPath(text: string, workingDirectory: string): Target {
  if (SCHEME.test(text) || text.search(HOLES) === 0) return path(text);
  return path(`file:${posix.resolve(workingDirectory, text)}`);
}

const tidy = (text: string) =>
  posix
    .normalize(text)
    .replace(/(?<=.)\/$/, '')
    .replace(/\*+|\{[^{}]*\}/g, () => hole());
