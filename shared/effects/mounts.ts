import { isKnown } from './holes.ts';
import { mayOverlap, type Target } from './targets.ts';

// A mount is another name for a folder of some bucket. Unless the task mounts it, only the names below it say which.

/** The sources of the mounts and external volumes that the task makes, by the URIs of their mount points. */
export type Mounts = ReadonlyMap<string, string>;

export const isMounted = ({ kind, name }: Target): boolean => kind === 'path' && name.startsWith('dbfs:/mnt/');

export const isInCloud = ({ kind, name }: Target): boolean =>
  kind === 'path' && /^(s3|abfss|wasbs|gs|r2|adl):/.test(name);

function resolved(target: Target, mounts: Mounts): Target {
  for (const [point, source] of mounts)
    if (`${target.name}/`.startsWith(`${point}/`)) return { ...target, name: source + target.name.slice(point.length) };
  return target;
}

/** The folders below a mount point or a bucket, but for partitions and names that are not known. */
const foldersOf = ({ name }: Target) =>
  name
    .toLowerCase()
    .split('/')
    .slice(3)
    .filter((one) => isKnown(one) && !one.includes('='));

/** Whether one of two paths is under a mount, and the other may be the same files by another name. */
export function mayBeSameMounted(a: Target, b: Target, mounts: Mounts = new Map()): boolean {
  if (a.kind !== 'path' || b.kind !== 'path') return false;
  const [one, other] = [resolved(a, mounts), resolved(b, mounts)];
  if (one === a && other === b && !isMounted(a) && !isMounted(b)) return false;
  const [mounted, cloud] = isMounted(one) ? [one, other] : [other, one];
  if (!isMounted(mounted)) return mayOverlap(one, other);
  if (!isInCloud(cloud)) return false;
  const [below, inBucket] = [foldersOf(mounted), foldersOf(cloud)];
  // The whole of a mount or a bucket may hold anything.
  return !below[0] || !inBucket[0] || inBucket.includes(below.at(-1)!) || below.includes(inBucket.at(-1)!);
}

/** For a table whose location is not known: whether a Delta folder under a mount has its name. */
export const mayBeMountedTable = (table: Target, folder: Target): boolean =>
  isMounted(folder) && folder.delta && foldersOf(folder).at(-1) === table.name.split('.').at(-1);
