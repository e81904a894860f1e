import { TABLE_FORMATS } from '../formats.ts';
import type { Write } from '../recorder.ts';
import type { Context } from '../session.ts';
import type { Target } from '../targets.ts';
import { path } from '../uris.ts';

/** How and where a table's rows are kept. The format is in lower case. */
export interface Storage {
  format: string;
  location?: string;
}

/** Creates or replaces a table, from SQL or from Python. */
export function defineTable(context: Context, named: Target, { format, location }: Storage, write: Write): void {
  const { session, recorder } = context;
  const [delta, isForeign] = [format === 'delta', !TABLE_FORMATS.has(format)];
  const target = named.kind === 'table' ? { ...named, delta } : named;
  const replaces = write.operation === 'overwrite';
  if (!delta || location !== undefined) session.storage.set(target.name, { delta, location, isForeign });
  else if (replaces || write.failsAgain) session.storage.set(target.name, undefined);
  if (write.rows && isForeign) return recorder.outside('creates a table in another system');

  const files = location === undefined ? undefined : path(location, delta);
  if (files && replaces) recorder.write(files, write);
  recorder.write(target, write);
  if (files) takeUpFiles(context, target, files);
  else if (!replaces && !delta && !write.rows) recorder.branch.refill(target);
}

/** Dropping an external table leaves its files, and they are its rows again once it is made over them. */
export function takeUpFiles({ recorder: { branch, locations } }: Context, table: Target, files: Target): void {
  locations.set(table.name, files);
  if (!branch.hasCleared(files)) branch.refill(table);
}
