import { formatTableName, quote } from '../model/delta/table-name.ts';
import { isKnown, knownEnd, mayEqual } from './holes.ts';
import { isInCloud, isMounted, mayBeMountedTable, mayBeSameMounted, type Mounts } from './mounts.ts';
import { mayOverlap, table, type Target } from './targets.ts';
import { path } from './uris.ts';
import { orUnreadable, Unreadable, type CatalogTable, type Workspace } from './task-code.ts';
import { sourcesOf } from './views.ts';

// What Unity Catalog says of a table, and the code does not.

/** The name that its history is read by. The workspace is asked for its default catalog only if it is given. */
export function nameOf({ kind, name }: Target, workspace?: Workspace): string | undefined {
  if (!isKnown(name)) return undefined;
  if (kind === 'path') return `delta.${quote(name)}`;
  const [own = '', schema = 'default', named, ...more] = name.split('.').reverse();
  const catalog = named ?? (workspace && orUnreadable(() => workspace.defaultCatalog()));
  if (!catalog || catalog instanceof Unreadable || !own || !schema || more.length > 0) return undefined;
  return formatTableName({ catalog: catalog.toLowerCase(), schema, table: own });
}

/** `undefined` where the catalog has no such table, or there is nothing to ask it. */
export function describeTable(target: Target, workspace: Workspace): CatalogTable | Unreadable | undefined {
  if (!workspace.table || target.kind !== 'table' || !isKnown(target.name)) return undefined;
  const name = nameOf(target, workspace)?.replaceAll('`', '');
  if (name === undefined) return new Unreadable('its catalog is not known');
  return name.startsWith('hive_metastore.') ? undefined : orUnreadable(() => workspace.table?.(name));
}

/** A root that is not known may be any storage. */
const mayBeInCloud = (files: Target) =>
  isInCloud(files) || isMounted(files) || (!/^\w+:/.test(files.name) && knownEnd(files.name) !== '');

/** Whether what is read and what is written are the same files under two names. It is `maybe` if nothing says. */
export function sharesFiles(read: Target, written: Target, workspace: Workspace, mounts: Mounts): boolean | 'maybe' {
  if (read.kind === written.kind) return mayBeSameMounted(read, written, mounts) && 'maybe';
  if (!mayBeInCloud(read.kind === 'path' ? read : written)) return false;
  if (read.kind === 'path') return isFilesOf(written, read, workspace, mounts);
  const name = workspace.viewSources && nameOf(read, workspace)?.replaceAll('`', '');
  const behind = name ? sourcesOf([name], workspace).names.slice(1) : [];
  const answers = [read, ...behind.map((one) => table([one]))].map((one) => isFilesOf(one, written, workspace, mounts));
  return answers.includes(true) || (answers.includes('maybe') && 'maybe');
}

function isFilesOf(named: Target, files: Target, workspace: Workspace, mounts: Mounts): boolean | 'maybe' {
  const described = describeTable(named, workspace);
  if (described instanceof Unreadable) return 'maybe';
  if (!described?.location) return mayBeMountedTable(named, files) && 'maybe';
  const location = path(described.location);
  if (isMounted(files)) return mayBeSameMounted(location, files, mounts) && 'maybe';
  return isInCloud(files) ? mayOverlap(location, files) : mayEqual(location.name, files.name);
}
