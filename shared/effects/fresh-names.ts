import { posix } from 'node:path';
import { FRESH, hole, isKnown, RANDOM, taintIn, type Taint } from './holes.ts';
import type { Recorder } from './recorder.ts';
import { usualSpelling } from './spellings.ts';
import { contains, type Target } from './targets.ts';

// A file that is named afresh keeps that name when it is listed, or copied into a folder, so a rerun adds another.

/** What the names within a folder are made from, given what the task has put there. */
function taintOfEntries({ writes }: Recorder, folder: Target): Taint {
  const hasFreshName = writes.some(
    ({ target, operation, makesParts }) =>
      operation !== 'delete' &&
      contains(folder, target) &&
      (makesParts || taintIn(target.name.slice(folder.name.length)) & FRESH),
  );
  return hasFreshName ? RANDOM : 0;
}

/** The same for a listing, which may be of one partition of what Spark has written. */
export function taintOfListing(recorder: Recorder, folder: Target): Taint {
  const usual = (target: Target) => ({ ...target, name: usualSpelling(target) });
  const isOfParts = recorder.writes.some(
    ({ target, makesParts }) => makesParts && contains(usual(target), usual(folder)),
  );
  return isOfParts ? RANDOM : taintOfEntries(recorder, folder);
}

/** What the names and times of the files behind any rows are made from. */
export const taintOfSourceFiles = ({ writes }: Recorder): Taint =>
  writes.some(({ makesParts }) => makesParts) ? RANDOM : 0;

/** The same for a column, which may be Spark's hidden one that describes each row's file. */
export const taintOfFileColumn = (recorder: Recorder, path: readonly string[]): Taint =>
  path.includes('_metadata') ? taintOfSourceFiles(recorder) : 0;

/** Whether Spark has written part files here, other than from a stream, which writes each once. */
export const hasRewrittenParts = (recorder: Recorder, source: Target): boolean =>
  recorder.writesTo(source).some(({ makesParts }) => makesParts);

/** What a copy writes: its destination, or a new file there if that may be a folder which keeps its old ones. */
export function copiedTo(recorder: Recorder, from: Target, to: Target): Target {
  if (recorder.branch.hasCleared(to)) return to;
  const name = posix.basename(to.name);
  const own = posix.basename(from.name);
  // A pattern may match any entry of its folder.
  const taint = isKnown(own) ? 0 : taintIn(own) | taintOfEntries(recorder, { ...from, name: posix.dirname(from.name) });
  const keepsName = isKnown(name) && !posix.extname(name) && taint & FRESH;
  return keepsName || taintOfEntries(recorder, from) ? { ...to, name: `${to.name}/${hole(RANDOM)}` } : to;
}
