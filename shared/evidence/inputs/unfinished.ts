import type { Entry } from '../../databricks/storage.ts';

// How writers name what they have not finished. One that has stalled or died leaves its folder still, and not whole.

/** What Spark passes over. */
const HIDDEN = /^\.|^_[^=]*$|^~\$|_\$folder\$$/;
/** What upload tools call a file until all of it is there. */
const UPLOADING = /\.(?:tmp|temp|part|partial|filepart|crdownload|inprogress|_COPYING_)$/i;

/** What writers call an empty file that says they have finished. */
const MARKER = /^_committed_|(?:^|[._-])(?:success|done|ready|completed?|finished|flag|trigger|trg|ok)(?:$|\.)/i;

export const isMarkerName = (name: string): boolean => MARKER.test(name);

export const isTemporaryName = (name: string): boolean => HIDDEN.test(name) || UPLOADING.test(name);

export const finishedName = (name: string): string => name.replace(UPLOADING, '');

/** The entries of one folder that show a write to be under way. */
export function unfinishedAmong(entries: readonly Entry[]): Entry[] {
  const names = new Set(entries.map(({ name }) => name));
  return entries.filter(({ name }) => {
    // Databricks marks both ends of a write, and Hadoop's committer removes its folder at the end.
    if (name.startsWith('_started_')) return !names.has(name.replace('_started_', '_committed_'));
    if (name === '_temporary') return true;
    // What a failed try left beside the finished file is no more to come.
    return UPLOADING.test(name) && !names.has(finishedName(name));
  });
}
