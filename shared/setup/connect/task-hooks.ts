import pMap from 'p-map';
import { rerunSafety } from '../../decide/code/rerun-safety.ts';
import { codeMatters } from '../../decide/code/task.ts';
import { mayBeRetried } from '../../model/runs/retries.ts';
import type { Job, TaskDefinition } from '../../model/runs/run.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import type { JobSource } from '../check/check.ts';
import { CONCURRENCY, policyFor, type SetupContext } from '../context.ts';
import { hooksOn, MAX_HOOKS_OF_AN_EVENT, missingEvents } from './hooks.ts';

/**
 * A retry that succeeds sends the job no event, though it may have written rows twice. So each task that may be retried,
 * and has tables to check, needs an `on_failure` of its own. One that has no room for it is left to the sweep.
 */
export async function tasksToHook(
  context: SetupContext,
  source: JobSource,
  job: Job,
  destinationIds: readonly string[],
) {
  const policy = policyFor(context, job);
  async function hasTables(task: TaskDefinition): Promise<boolean> {
    if (policy.declarationOf(task.key).writes?.length) return true;
    if (!codeMatters(task.key, policy)) return false;
    const reading = await orFailure(source.read(job, task, policy));
    // A hook does no harm, so code that cannot be fetched just now gets one.
    return reading instanceof ReadFailed || rerunSafety(task.key, reading, policy).tables.length > 0;
  }

  const open = job.tasks.filter(
    (task) =>
      mayBeRetried(task.settings) &&
      missingEvents(task, destinationIds).includes('on_failure') &&
      hooksOn(task, 'on_failure').length < MAX_HOOKS_OF_AN_EVENT,
  );
  const needsHook = await pMap(open, hasTables, { concurrency: CONCURRENCY });
  return open.filter((_, index) => needsHook[index]);
}
