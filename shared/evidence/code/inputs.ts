import { rerunKindOf } from '../../decide/checks/consent.ts';
import type { LoadedRun } from '../../decide/facts.ts';
import { sendsTaskTimes } from '../../decide/selection.ts';
import type { TaskInput } from '../../effects/tasks/read-task.ts';
import { recordOf, textOf } from '../../effects/tasks/settings.ts';
import type { Overrides } from '../../model/approval.ts';
import { attemptsWithGit, runsFromGit } from '../../model/runs/git.ts';
import { isDynamic } from '../../model/runs/parameters.ts';
import type { PlacedAttempt, Progress, TaskProgress } from '../../model/runs/progress.ts';
import type { Attempt } from '../../model/runs/run.ts';
import { parametersWithTaskTimes } from '../../model/runs/task-times.ts';
import { ReadFailed } from '../../util/errors.ts';
import type { GatherContext } from '../kind.ts';
import { rootOfCheckout } from './places.ts';

// What the reader is told of an attempt, and of a rerun.

export interface InputContext extends GatherContext {
  /** The run's tasks, with their attempts in the runs that it replaces. */
  history: Progress;
  /** The commit that the job's branch has moved to, if that is known. */
  head?: string;
  /** `commonInput`, worked out once for each choice of parameters, since it goes through every attempt of the run. */
  common: (overrides: Overrides | undefined) => CommonInput;
}

type CommonInput = Pick<TaskInput, 'sent' | 'startsAnew' | 'harmlessModules'>;

export function commonInput({ loaded, tasks }: GatherContext, overrides: Overrides | undefined): CommonInput {
  const keys = tasks.map(({ key }) => key);
  const { restartedWith, policy } = loaded;
  if (restartedWith)
    return { sent: { job_parameters: restartedWith }, startsAnew: true, harmlessModules: policy.harmlessModules };
  return {
    sent: parametersWithTaskTimes(loaded.run, sendsTaskTimes(loaded, keys) ? keys : [], overrides),
    startsAnew: rerunKindOf(loaded) === 'run-now',
    harmlessModules: loaded.policy.harmlessModules,
  };
}

/** One checkout serves a round. An attempt is never judged by another round's, which may be of another commit. */
export function rootOf({ history, head }: InputContext, task: TaskProgress, round?: number): string | undefined {
  if (!runsFromGit(task)) return undefined;
  const git = attemptsWithGit(history).findLast((one) => round === undefined || one.round === round)?.git;
  return rootOfCheckout(git, round === undefined ? head : undefined);
}

/** Inputs that are a reference show only in the iterations. */
async function iterationsOf({ reader }: InputContext, attempt: Attempt) {
  if (!attempt.startedAt || !isDynamic(textOf(recordOf(attempt.task.settings.for_each_task).inputs))) return undefined;
  return (await reader.jobs.getRun(attempt.id)).iterations.map(({ resolvedValues }) => ({ resolvedValues }));
}

/** Once a person has given other parameters, an attempt may have had theirs or the run's, so there is an input for each. */
export async function inputsOfAttempt(
  context: InputContext,
  task: TaskProgress,
  attempt: PlacedAttempt,
): Promise<TaskInput[]> {
  const { run, recorded } = context.loaded;
  const own = {
    task: attempt.task,
    job: run,
    resolvedValues: attempt.resolvedValues,
    iterations: await iterationsOf(context, attempt),
    root: rootOf(context, { ...task, definition: attempt.task, latest: attempt }, attempt.round),
  };
  const choices = attempt.round > 0 && recorded.overrides ? [undefined, recorded.overrides] : [undefined];
  return choices.map((overrides) => ({ ...context.common(overrides), ...own }));
}

const jobOf = ({ job }: LoadedRun) => (job instanceof ReadFailed ? undefined : job);

/** A rerun uses the job as it is today. */
export async function inputOfRerun(context: InputContext, task: TaskProgress): Promise<TaskInput> {
  const { loaded } = context;
  const today = jobOf(loaded)?.tasks.find(({ key }) => key === task.key);
  const definition = today ?? task.definition;
  return {
    ...context.common(loaded.recorded.overrides),
    task: definition,
    job: today ? jobOf(loaded)! : loaded.run,
    resolvedValues: task.latest.resolvedValues,
    iterations: await iterationsOf(context, task.latest),
    root: rootOf(context, { ...task, definition }),
  };
}
