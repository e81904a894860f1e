// What `init` and `doctor` need not ask of an owner, because the code says it.
import type { Job } from '../../model/runs/run.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import type { SetupContext } from '../context.ts';
import { mapOverCode } from './over-jobs.ts';
import type { Cause, TaskCheck } from './report.ts';

/** By job id, and then by task key. A task that is absent was not read. */
export type CodeSurvey = ReadonlyMap<string, ReadonlyMap<string, TaskCheck>>;

export async function surveyCode(context: SetupContext, jobs: readonly Job[]): Promise<CodeSurvey> {
  const { checkJob } = await import('./check.ts');
  const checks = await mapOverCode(context, jobs, async (source, job) => {
    const check = await orFailure(checkJob(source, job));
    const tasks = check instanceof ReadFailed ? [] : check.tasks;
    return [job.id, new Map(tasks.map((task) => [task.key, task]))] as const;
  });
  return new Map(checks);
}

/** The tables that history shows a task writing and its code does not. Code may leave out a catalog and a schema. */
export function beyondCode(task: TaskCheck | undefined, seen: Iterable<string>): string[] {
  // A pipeline writes its tables itself, and its code only defines them.
  if (task?.type === 'pipeline' && task.readInFull) return [];
  return [...seen].filter((table) => !task?.writes.some((name) => `.${table}`.endsWith(`.${name}`)));
}

/** Nothing in its code needs a person. */
export const needsNoWrites = (task: TaskCheck | undefined): boolean =>
  task?.verdict === 'always' || task?.verdict === 'history';

/** Its code does what no table's history shows, which `writes` cannot clear. */
export const outsideEffectOf = (task: TaskCheck | undefined): Cause | undefined =>
  task?.causes.find(({ kind }) => kind === 'outside');

/** Whether a turned day could hold the job: some of its code takes its window from the clock, or could not be read. */
export const mayDependOnDay = (job: Job, code: CodeSurvey): boolean =>
  job.tasks.some(({ key, disabled }) => {
    const task = code.get(job.id)?.get(key);
    return !disabled && (!task?.readInFull || task.clock !== undefined);
  });
