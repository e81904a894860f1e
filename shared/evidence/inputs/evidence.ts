import pMap from 'p-map';
import type { MissingInput } from '../../decide/causes/missing-input.ts';
import type { Read, RunWithCode } from '../../decide/facts.ts';
import { isWatched, type LateInput, type Standing } from '../../decide/inputs/late-input.ts';
import { inputsOfRerun, mayBeHidden, type OtherInput } from '../../decide/inputs/others.ts';
import { mayHideInput, suspectedInputs } from '../../decide/inputs/unnamed.ts';
import { keyOfInput } from '../../model/input.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import { codeEvidence } from '../code/evidence.ts';
import { failuresEvidence } from '../failures.ts';
import type { EvidenceKind } from '../kind.ts';
import { Watcher } from './watcher.ts';

const CONCURRENCY = 4;

export const inputsEvidence: EvidenceKind<{
  /** The paths and tables that the run's failures say are missing, or that its code reads and that are late too. */
  inputs: readonly LateInput[];
}> = {
  empty: { inputs: [] },
  async read(context) {
    const { loaded, tasks, get } = context;
    const { failures } = await get(failuresEvidence);
    const failed = (loaded.policy.watchInputs ? tasks : []).flatMap((task) =>
      (failures.get(task.key) ?? []).flatMap((failure) =>
        failure.cause.missing || mayHideInput(task, failure) ? { task, failure } : [],
      ),
    );
    if (failed.length === 0) return { inputs: [] };
    const facts = { ...loaded, ...(await get(codeEvidence)) };
    const watcher = new Watcher(context, facts);
    const named = failed.flatMap(({ task, failure }) => {
      const { where, cause } = failure;
      const all = cause.missing ? [cause.missing] : suspectedInputs(task, failure, facts);
      return all.map((missing) => ({ task, where, missing, isSuspected: !cause.missing }));
    });
    const read = async ({ task, where, missing, isSuspected }: (typeof named)[number]): Promise<LateInput[]> => {
      const found = await orFailure(
        isSuspected ? watcher.standingIfLate(task, missing) : watcher.standingOf(task, missing),
      );
      if (!found) return [];
      const standing = standingOrUnread(found);
      return [{ ...standing, task: task.key, where, name: nameOf(missing, standing) }];
    };
    const late = (await pMap(named, read, { concurrency: CONCURRENCY })).flat();
    return { inputs: [...late, ...(await readOthers(watcher, inputsOfRerun(tasks, facts), late, facts))] };
  },
};

/** Once all the late inputs have arrived: the rerun's other inputs that have come since the failure, or are yet to. */
async function readOthers(
  watcher: Watcher,
  others: readonly OtherInput[],
  late: readonly LateInput[],
  { progress }: RunWithCode,
): Promise<LateInput[]> {
  const watched = late.filter(isWatched);
  const arrived = watched.flatMap((one) => (one.state === 'arrived' ? one.look.input : []));
  if (arrived.length === 0 || arrived.length < watched.length) return [];
  const since = Math.min(...watched.map(({ task }) => progress.task(task)!.latest.startedAt));
  const known = new Set(arrived.map(keyOfInput));
  const read = async ({ task, named, isNeeded }: OtherInput): Promise<LateInput[]> => {
    const standing = standingOrUnread(await orFailure(watcher.standingOf(task, named, since)));
    const other = {
      ...standing,
      task: task.key,
      where: task.key,
      name: nameOf(named, standing),
      isOther: true as const,
    };
    if (!('look' in standing)) return isWatched(other) ? [other] : [];
    const { input } = standing.look;
    const mayNeverCome = standing.state === 'missing' && (!isNeeded || mayBeHidden(input, arrived));
    return mayNeverCome || known.has(keyOfInput(input)) ? [] : [other];
  };
  return (await pMap(others, read, { concurrency: CONCURRENCY })).flat();
}

const standingOrUnread = (found: Read<Standing>): Standing =>
  found instanceof ReadFailed ? { state: 'unread', failure: found } : found;

/** A cloud URI is told together with the path at which it is watched. */
function nameOf(missing: MissingInput, standing: Standing): string {
  if (!('look' in standing)) return missing.name;
  const { name } = standing.look.input;
  return 'remote' in missing && standing.look.input.store === 'volume' ? `${missing.name} (${name})` : name;
}
