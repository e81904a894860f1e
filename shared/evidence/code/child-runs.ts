import pMap from 'p-map';
import { readingOfChild, type ChildFacts } from '../../decide/code/child.ts';
import { OverLimit, type LoadedRun } from '../../decide/facts.ts';
import type { TaskReading } from '../../effects/effect.ts';
import { parametersOfChild } from '../../effects/tasks/run-job.ts';
import { innerSettings } from '../../model/runs/parameters.ts';
import { attemptsThatRan, Progress, type TaskProgress } from '../../model/runs/progress.ts';
import { mayHaveRunCode } from '../../model/runs/results.ts';
import type { Attempt } from '../../model/runs/run.ts';
import { maskFor } from '../../text/known-secrets.ts';
import { ReadFailed } from '../../util/errors.ts';
import { contextFor, type GatherContext } from '../kind.ts';
import type { CodeEvidence } from './evidence.ts';
import { inputOfRerun, type InputContext } from './inputs.ts';

/** For one task, over all its attempts and iterations. */
const MAX_CHILD_RUNS = 20;
const CONCURRENCY = 2;

const startsJobs = ({ task }: Attempt) => innerSettings(task).run_job_task !== undefined;

export const hasChildRuns = (task: TaskProgress): boolean => {
  const ran = attemptsThatRan(task);
  return ran.length > 0 && ran.every(startsJobs);
};

type ReadTasks = (context: GatherContext, tasks: readonly TaskProgress[]) => Promise<CodeEvidence['code']>;

/** A Run Job task starts its child from the top, so it does all that the tasks of each of its child runs did. */
export async function readChildRuns(context: InputContext, key: string, read: ReadTasks): Promise<TaskReading> {
  const { reader, loaded, history } = context;
  const starters = await pMap(
    attemptsThatRan(history.task(key)!),
    async (attempt): Promise<Attempt[]> =>
      attempt.task.kind === 'run_job'
        ? [attempt]
        : (await reader.jobs.getRun(attempt.id)).iterations.filter(mayHaveRunCode),
    { concurrency: CONCURRENCY },
  );
  if (starters.flat().length > MAX_CHILD_RUNS) throw new OverLimit(`${key} has started over ${MAX_CHILD_RUNS} runs`);
  const input = await inputOfRerun(context, loaded.progress.task(key)!);

  async function readChild({ id }: Attempt): Promise<ChildFacts> {
    const { childRunId } = await reader.jobs.getOutput(id, loaded.mask);
    if (childRunId === undefined) throw new ReadFailed(`task run ${id} does not say which run it started`);
    const run = await reader.jobs.getRun(childRunId);
    const job = await reader.jobs.getJob(run.jobId ?? '0');
    const had = Object.fromEntries(run.parameters.map(({ name, value }) => [name, value]));
    const child: LoadedRun = {
      now: loaded.now,
      run,
      progress: new Progress(run),
      job,
      mask: maskFor(run, job),
      policy: loaded.policy.ofJob(job),
      recorded: { claims: [], rollbacks: [], restarts: [], repairsSeen: 0 },
      withdrawals: loaded.withdrawals,
      choices: {},
      overdue: false,
      restartedWith: parametersOfChild(input, innerSettings(input.task), had),
    };
    const tasks = child.policy.readCode ? child.progress.tasks : [];
    return { ...child, code: await read(contextFor(reader, child, tasks), tasks) };
  }
  return readingOfChild(await pMap(starters.flat(), readChild, { concurrency: CONCURRENCY }));
}
