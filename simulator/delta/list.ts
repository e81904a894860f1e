import { posix } from 'node:path';
import type { Definitions } from '../code/definitions.ts';
import type { Files } from '../code/files.ts';
import type { ResultSet } from './sql.ts';
import { SqlError } from './tables.ts';

/** Where the simulator keeps a file in cloud storage. Any other name stays as it is. */
export const pathOfUri = (uri: string): string => uri.replace(/^(\w+):\/\//, '/cloud/$1/');

/** Answers LIST. As in Databricks' example of it, only a size of 0 hints at a folder. */
export function listCloud({ files, definitions }: { files: Files; definitions: Definitions }, uri: string): ResultSet {
  if (![...definitions.externalLocations].some((url) => `${uri}/`.startsWith(url.replace(/\/?$/, '/'))))
    throw new SqlError('NO_PARENT_EXTERNAL_LOCATION_FOR_PATH', `No parent external location for '${uri}'.`, '22KD1');
  const path = pathOfUri(uri);
  if (!files.get(path) && !files.isFolder(path))
    throw new SqlError('PATH_NOT_FOUND', `Path does not exist: ${uri}.`, '42K03');
  const listed = files.get(path) ? [uri] : files.namesIn(path).map((name) => `${uri}/${name}`);
  return {
    columns: { path: 'STRING', name: 'STRING', size: 'LONG', modification_time: 'LONG' },
    rows: listed.map((one) => {
      const { content = '', modifiedAt = 0 } = files.get(pathOfUri(one)) ?? {};
      return [one, posix.basename(one), Buffer.byteLength(content), modifiedAt];
    }),
  };
}
