import { hole, isKnown, mayEqual, sharedStart } from './holes.ts';
import type { RecordedWrite } from './recorder.ts';
import type { Target } from './targets.ts';

// A listing reads names and no content. It matters only to a task that goes on to change what it has listed, since a
// rerun is then given other names.

export interface Listing {
  folder: Target;
  /** How many of `Recorder.writes` came before it. */
  writesBefore: number;
  /** The task tells some of its entries from the others by their position or their rank. */
  isPickedFrom?: boolean;
  /** How many of `Recorder.writes` came before the task first asked when an entry was changed. */
  datedAt?: number;
}

/** A loop over items that are not known. */
export interface Loop {
  /** It goes through a whole listing, and treats each entry alike wherever that comes. */
  takesAll: boolean;
  /** A rerun may meet the items in another order, so a count of them so far is no key. */
  isUnordered: boolean;
}

/** Listing is also how `dbutils` is asked whether a path is there, so the folder itself counts. */
export const isListed = ({ kind, name }: Target, folder: Target): boolean =>
  kind === 'path' && (mayEqual(folder.name, name) || mayEqual(`${folder.name}/${hole()}`, name));

/** Whether this write changes a listing in a way that may make a rerun do something else. */
export function changesListing(
  write: RecordedWrite,
  listings: readonly Listing[],
  writes: readonly RecordedWrite[],
): boolean {
  const { target, operation, isConditional, loop, listingsBefore } = write;
  return listings.slice(0, listingsBefore).some(({ folder, writesBefore, isPickedFrom, datedAt }) => {
    if (!isListed(target, folder)) return false;
    // The time of its last output may be the task's watermark.
    if (operation !== 'delete' && datedAt !== undefined && writes.includes(write, datedAt)) return true;
    const isNamed = isKnown(target.name.slice(sharedStart(folder.name, target.name)));
    // To delete each entry is the same twice, and to delete the first is not.
    const takesSome = isNamed ? isPickedFrom && isConditional : isPickedFrom || !loop?.takesAll;
    if (operation === 'delete' ? takesSome : !isNamed || isConditional) return true;
    const isOtherWork = (one: RecordedWrite) =>
      one.operation !== 'ddl' && one.operation !== 'delete' && !isListed(one.target, folder);
    return writes.slice(writesBefore).some(isOtherWork);
  });
}
