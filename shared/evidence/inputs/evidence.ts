import pMap from 'p-map';
import type { MissingInput } from '../../decide/causes/missing-input.ts';
import type { LateInput, Standing } from '../../decide/inputs/late-input.ts';
import { mayHideInput, suspectedInputs } from '../../decide/inputs/unnamed.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import { codeEvidence } from '../code/evidence.ts';
import { failuresEvidence } from '../failures.ts';
import type { EvidenceKind } from '../kind.ts';
import { Watcher } from './watcher.ts';

const CONCURRENCY = 4;

export const inputsEvidence: EvidenceKind<{
  /** The paths and tables that the run's failures say are missing, or that its failed code reads and that are. */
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
      const standing = found instanceof ReadFailed ? ({ state: 'unread', failure: found } as const) : found;
      return [{ ...standing, task: task.key, where, name: nameOf(missing, standing) }];
    };
    return { inputs: (await pMap(named, read, { concurrency: CONCURRENCY })).flat() };
  },
};

/** A cloud URI is told together with the path at which it is watched. */
function nameOf(missing: MissingInput, standing: Standing): string {
  if (!('look' in standing)) return missing.name;
  const { name } = standing.look.input;
  return 'remote' in missing && standing.look.input.store === 'volume' ? `${missing.name} (${name})` : name;
}
