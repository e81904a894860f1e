import type { Target } from '../../effects/targets.ts';
import { formatTableName, unquote } from '../../model/delta/table-name.ts';
import { WILDCARD, type ExternalVolume, type Input } from '../../model/input.ts';
import { MASK, maskSecrets } from '../../text/secrets.ts';

/** What an error says is missing. `name` is for people. */
export type MissingInput = { name: string } & (
  | { input: Input }
  /** A table with no catalog, and perhaps no schema. */
  | { parts: string[] }
  /** Others bring it where only compute can look. */
  | { remote: Remote }
  /** Why nothing can look for it, as a phrase. */
  | { unwatchable: string }
);

export interface Remote {
  store: 'cloud' | 'hive';
  form?: 'delta';
}

const MAX_MESSAGE = 4000;
const MAX_NAME = 1000;

/** Matching takes time that grows with each of these in one name. */
const MAX_WILDCARDS = 4;

const PART = '(?:`(?:[^`\\n]|``)+`|[\\p{L}\\p{N}_-]+)';
const NAME = `(${PART}(?:\\.${PART})*)`;
const table = (before: string, after: string) => new RegExp(`${before}${NAME}${after}`, 'u');

/** How each message words it, and how to read what it names. */
const SHAPES: [RegExp, (text: string) => MissingInput][] = [
  [/Path does not exist: (.+?)(?:[.;]? SQLSTATE\b.*|; line \d.*|[.;])?$/m, (path) => sparkPath(path)],
  [/Cannot infer schema when the input path (.+?) is empty/, (path) => sparkPath(unquote(path))],
  [
    /(?:\[DELTA_PATH_DOES_NOT_EXIST\] |Exception: (?!\[))(.+?) doesn't exist, or is not a Delta table/,
    (path) => sparkPath(unquote(path), 'delta'),
  ],
  [table('The table or view ', ' cannot be found'), tableNamed],
  [table('Table or view not found: ', ''), tableNamed],
  [table('Delta table ', " doesn't exist"), tableNamed],
  [table("\\bTable '", "' (?:does not exist|not found)"), tableNamed],
  [/\[Errno 2\] No such file or directory: b?('(?:[^'\\\n]|\\.)+'|"(?:[^"\\\n]|\\.)+")(?! ->)/, pythonPath],
  [/FileNotFoundException: No such file or directory:? (.+)$/m, (path) => sparkPath(path)],
  [/FileNotFoundException: File (.+?) does not exist/, (path) => sparkPath(path)],
];

/** A file that went while its table or folder was being read is not going to come back. */
const WENT_MID_READ = /underlying files have been updated|FAILED_READ_FILE|Error while reading file/;

/** `cause` is the message that decided the failure's rule, and `chain` is every message of the failure. */
export function missingInputIn(cause: string, chain: readonly string[]): MissingInput | undefined {
  if (chain.some((message) => WENT_MID_READ.test(message))) return undefined;
  for (const [pattern, read] of SHAPES) {
    const [, text] = pattern.exec(cause.slice(0, MAX_MESSAGE)) ?? [];
    if (!text) continue;
    const name = maskSecrets(text);
    if (name.includes(MASK)) return { name, unwatchable: 'part of its name is a secret' };
    if (text.length > MAX_NAME || !text.isWellFormed()) return { name, unwatchable: 'that is no valid name' };
    return read(text);
  }
  return undefined;
}

/** A table or path as the reader names it. */
export const inputNamed = ({ kind, name }: Target): MissingInput | undefined =>
  name.length > MAX_NAME || !name.isWellFormed()
    ? undefined
    : kind === 'path'
      ? sparkPath(name)
      : tableOf(name.split('.'));

function tableNamed(text: string): MissingInput {
  const written = text.match(new RegExp(PART, 'gu'))!.map(unquote);
  const last = written.at(-1)!;
  // Such as delta.`/Volumes/…` or parquet.`s3://…`.
  if (last.includes('/')) return sparkPath(last, /^delta$/i.test(written.at(-2) ?? 'delta') ? 'delta' : undefined);
  return tableOf(written.map((part) => part.toLowerCase()));
}

function tableOf(parts: string[]): MissingInput {
  const name = parts.join('.');
  if (parts.length > 3 || parts.some((part) => /[.\s/]/.test(part)))
    return { name, unwatchable: 'no table in Unity Catalog can have that name' };
  return parts.length < 3 ? { name, parts } : tableIn(parts);
}

export function tableIn([catalog = '', schema = '', table = '']: readonly string[]): MissingInput {
  const name = formatTableName({ catalog, schema, table });
  return ['hive_metastore', 'spark_catalog'].includes(catalog)
    ? { name, remote: { store: 'hive' } }
    : { name, input: { store: 'catalog', name } };
}

const plainUri = (uri: string) => uri.replace(/^s3[an]:/i, 's3:').replace(/\/+$/, '');

const isUnder = (uri: string, location: string) => `${uri}/`.startsWith(`${plainUri(location)}/`);

/** A cloud URI as a warehouse lists it, if one of these external locations holds it. */
export function inLocation(uri: string, { form }: Remote, locations: readonly string[]): MissingInput | undefined {
  const name = plainUri(uri);
  if (name.split('/').includes('..') || !locations.some((location) => isUnder(name, location))) return undefined;
  return withForm({ store: 'cloud', name }, form);
}

/** A cloud URI as a path in the volume that holds it, if one does. Volumes never overlap. */
export function inVolume(uri: string, { form }: Remote, volumes: readonly ExternalVolume[]): MissingInput | undefined {
  const wanted = plainUri(uri);
  const volume = volumes.find(({ location }) => isUnder(wanted, location));
  if (!volume || wanted.split('/').includes('..')) return undefined;
  return sparkPath(volume.path + wanted.slice(plainUri(volume.location).length), form);
}

const ON_DRIVER = "it is on the cluster's own disk";

/** Spark takes a path with no scheme to be on DBFS. */
function sparkPath(text: string, form?: 'delta'): MissingInput {
  const [prefix = '', scheme = 'dbfs'] = /^([a-z][a-z\d+]*):/i.exec(text) ?? [];
  const path = text.slice(prefix.length);
  if (!/^(?:dbfs|file)$/i.test(scheme)) return { name: text, remote: { store: 'cloud', form } };
  const isLocal = scheme.toLowerCase() === 'file' || (!prefix && path.startsWith('/Workspace/'));
  const missing = isLocal ? mountedPath(path) : storedAt('dbfs', normalised(path));
  return 'input' in missing ? withForm(missing.input, form) : missing;
}

function withForm(input: Input, form?: 'delta'): MissingInput {
  const { name } = input;
  if (!WILDCARD.test(name)) return { name, input: { ...input, form } };
  const isPlain = (part: string) =>
    (part.match(/[*{]/g)?.length ?? 0) <= MAX_WILDCARDS && !/\{[^}]*(?:$|\.\.)/.test(part);
  const parts = name.split('/');
  // A volume is named by `/Volumes/<catalog>/<schema>/<volume>`.
  const spansVolumes = input.store === 'volume' && WILDCARD.test(parts.slice(0, 5).join(''));
  return parts.every(isPlain) && !spansVolumes
    ? { name, input: { ...input, form: 'glob' } }
    : { name, unwatchable: 'its wildcards are too many, or reach across folders or volumes' };
}

/** Python quotes the path as a literal, and has no wildcards. */
function pythonPath(literal: string): MissingInput {
  const path = literal.slice(1, -1).replace(/\\(['"\\])/g, '$1');
  if (/^[a-z][a-z\d+]*:\//i.test(path)) return { name: path, unwatchable: "Python's file functions open no URI" };
  return mountedPath(path);
}

/** A path of the cluster's file system, where volumes, DBFS and the workspace are mounted. */
function mountedPath(written: string): MissingInput {
  if (!written.startsWith('/')) return { name: written, unwatchable: 'it is relative to a folder that is not known' };
  const path = normalised(written);
  if (path.startsWith('/Workspace/')) return storedAt('workspace', path);
  if (path.startsWith('/Volumes/')) return storedAt('volume', path);
  if (path.startsWith('/dbfs/')) return storedAt('dbfs', path.slice('/dbfs'.length));
  return { name: path, unwatchable: ON_DRIVER };
}

/** With no `..` left, which would lead out of a volume's part of a URL. */
function normalised(path: string): string {
  const parts: string[] = [];
  for (const part of path.split('/')) {
    if (part === '..') parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return `/${parts.join('/')}`;
}

function storedAt(store: Input['store'], name: string): MissingInput {
  if (!name.startsWith('/Volumes/')) return { name, input: { store, name } };
  return name.split('/').length < 5
    ? { name, unwatchable: 'it names no volume' }
    : { name, input: { store: 'volume', name } };
}
