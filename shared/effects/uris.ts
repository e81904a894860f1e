import { posix } from 'node:path';
import { HOLES, hole } from './holes.ts';
import { SCHEME, type Target } from './targets.ts';

const SAME_SCHEME: Record<string, string> = {
  s3a: 's3',
  s3n: 's3',
  abfs: 'abfss',
  az: 'abfss',
  wasb: 'wasbs',
  gcs: 'gs',
};

/** A path as Spark and `dbutils.fs` take it, where one with no scheme is on DBFS. */
export function path(text: string, delta = false): Target {
  const [prefix = '', written = 'dbfs', slashes = ''] = SCHEME.exec(text) ?? [];
  // A hole at the start may hold any scheme.
  if (!prefix && text.search(HOLES) === 0) return { kind: 'path', name: tidy(text), delta };
  const scheme = SAME_SCHEME[written.toLowerCase()] ?? written.toLowerCase();
  const rest = text.slice(prefix.length);
  if (scheme !== 'dbfs' && scheme !== 'file')
    return {
      kind: 'path',
      name: `${scheme}:${slashes}${tidy(rest, scheme.startsWith('http') ? IN_URL : PATTERN)}`,
      delta,
    };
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

/** What stands for several names. */
const PATTERN = /[*?]+|\{[^{}]*\}|\[[^\]/]+\]/g;
/** There, a question mark starts the query. */
const IN_URL = /\*+|\{[^{}]*\}/g;

const tidy = (text: string, pattern = PATTERN) =>
  posix
    .normalize(text)
    .replace(/(?<=.)\/$/, '')
    .replace(pattern, () => hole());
