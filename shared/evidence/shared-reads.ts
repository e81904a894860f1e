import { posix } from 'node:path';
import { isInVolume } from '../databricks/code.ts';
import { restartChainOf } from '../decide/budget.ts';
import type { LoadedRun } from '../decide/facts.ts';
import { orRefusal, ReadFailed } from '../util/errors.ts';
import { memoize } from '../util/memoize.ts';
import { storedPath } from './code/places.ts';
import type { EvidenceReader } from './reader.ts';

/**
 * A reader for one decision, which asks once for what several kinds of evidence need: a folder of code, and the runs
 * that this one replaces. Nothing is kept for the next decision.
 */
export function sharingReads(reader: EvidenceReader, loaded: LoadedRun): EvidenceReader {
  const { jobs, code } = reader;
  const replaced = new Set(restartChainOf(loaded).replaced.map(({ runId }) => runId));
  const getReplaced = memoize((runId) => jobs.getRun(runId));
  const list = memoize((folder) => code.list(folder));

  /** Code that imports anything has its folder listed, and that gives the edit times of all the tasks in it. */
  async function listedTime(written: string): Promise<number | undefined> {
    const path = loaded.policy.readCode ? storedPath(written, true) : undefined;
    if (!path || isInVolume(path)) return undefined;
    const siblings = await orRefusal(list(posix.dirname(path)));
    if (siblings instanceof ReadFailed) return undefined;
    return siblings?.find(({ name }) => name === posix.basename(path))?.modifiedAt;
  }

  return {
    ...reader,
    jobs: { ...jobs, getRun: (runId) => (replaced.has(runId) ? getReplaced(runId) : jobs.getRun(runId)) },
    code: { ...code, list },
    editedAt: memoize(async (path) => (await listedTime(path)) ?? reader.editedAt(path)),
  };
}
