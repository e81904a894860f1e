import { posix } from 'node:path';
import * as z from 'zod';
import type { Entry } from '../../databricks/storage.ts';
import type { Input } from '../../model/input.ts';
import { orRefusal, ReadFailed } from '../../util/errors.ts';
import { memoize } from '../../util/memoize.ts';
import type { SqlReads } from '../reader.ts';
import type { Contents } from './contents.ts';
import { readFiles } from './files.ts';
import { isTemporaryName } from './unfinished.ts';

// No REST call lists an external location, so each folder takes a LIST on the warehouse.

const MAX_LISTINGS = 50;

/** Where older runtimes stop, without saying so. */
const CUT_AT = 1001;

const NO_SUCH_PATH = /PATH_NOT_FOUND|FileNotFoundException|No such file or directory/;

const whole = z.string().regex(/^\d+$/).transform(Number);
const rowSchema = z.object({
  path: z.string(),
  name: z.string(),
  size: whole,
  // Without one, a file counts as changed when it is first seen.
  modification_time: whole.catch(0),
});

export async function readCloudFiles(
  warehouse: SqlReads,
  uri: string,
  form: Input['form'],
): Promise<Contents | undefined> {
  const bucket = uri.split('/', 3).join('/');
  const rowsAt = memoize((path: string) => listing(warehouse, bucket + path));
  // A file lists as itself.
  const isItself = (row: Row, path: string) => row.path === bucket + path;
  const system = {
    async status(path: string): Promise<Entry | undefined> {
      const rows = await rowsAt(path);
      const file = rows?.find((row) => isItself(row, path));
      return rows && (file ? { ...entryOf(file), isFolder: false } : { name: posix.basename(path), isFolder: true });
    },
    list: async (path: string) => (await rowsAt(path))?.filter((row) => !isItself(row, path)).map(entryOf),
    maxListings: MAX_LISTINGS,
  };
  const contents = await readFiles(system, uri.slice(bucket.length) || '/', form);
  return contents?.detail ? { ...contents, detail: bucket + contents.detail } : contents;
}

type Row = z.infer<typeof rowSchema>;

/** A folder's name need not end in a slash, so whatever has no size and could hold input is looked into. */
const entryOf = ({ name, size, modification_time: modifiedAt }: Row): Entry => ({
  name: name.replace(/\/$/, ''),
  isFolder: name.endsWith('/') || (size === 0 && !isTemporaryName(name)),
  size,
  modifiedAt,
});

async function listing(warehouse: SqlReads, uri: string): Promise<Row[] | undefined> {
  const answer = await orRefusal(warehouse.files(uri));
  if (answer instanceof ReadFailed) {
    if (NO_SUCH_PATH.test(answer.message)) return undefined;
    throw answer;
  }
  const { columns, cells } = answer;
  if (cells.length === CUT_AT) throw new ReadFailed('it has too many entries to list');
  const named = cells.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
  const rows = z.array(rowSchema).safeParse(named);
  if (!rows.success) throw new ReadFailed('its listing cannot be parsed');
  return rows.data;
}
