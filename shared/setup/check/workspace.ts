import { OverLimit } from '../../decide/facts.ts';
import type { Reading } from '../../effects/effect.ts';
import type { TaskInput } from '../../effects/tasks/read-task.ts';
import { readExport } from '../../evidence/code/exports.ts';
import { rootOfCheckout, shownPath } from '../../evidence/code/places.ts';
import { Readings } from '../../evidence/code/readings.ts';
import { readInPlace } from '../../evidence/code/task.ts';
import { codeSettingsOf, commitOf, isFromGit } from '../../model/runs/git.ts';
import type { Attempt, Job, TaskDefinition } from '../../model/runs/run.ts';
import { Forbidden, ignoring, NotFound } from '../../util/errors.ts';
import { memoize } from '../../util/memoize.ts';
import { policyFor, type SetupContext } from '../context.ts';
import type { JobSource } from './check.ts';

/** How far back to look for a run that shows a Git job's code. */
const MAX_RUNS = 3;

/** Deployed jobs, with their code as it is today. That of a job from Git is as its latest runs checked it out. */
export function workspaceSource(context: SetupContext): JobSource {
  const { jobs, code } = context.databricks;
  // A job has the limits of one decision.
  const readingsOf = memoize((_jobId: string) => new Readings(code));

  /** Latest first. */
  const checkedOut = memoize(async (jobId: string): Promise<Attempt[]> => {
    for await (const page of jobs.listRuns({ jobId, only: 'completed' })) {
      const runs = await Promise.all(page.slice(0, MAX_RUNS).map(({ id }) => jobs.getRun(id)));
      const attempts = runs.flatMap((run) => run.attempts).filter(({ git }) => commitOf(git));
      return attempts.sort((a, b) => b.startedAt - a.startedAt);
    }
    return [];
  });

  async function fromGit(job: Job, task: TaskDefinition): Promise<Pick<TaskInput, 'root' | 'notebook'>> {
    if (!job.git || !isFromGit(task)) return {};
    const attempts = await checkedOut(job.id);
    const own = attempts.find((one) => codeSettingsOf(one.task)?.notebook_path === codeSettingsOf(task)?.notebook_path);
    const exported = own && task.kind === 'notebook' ? await readExport(code, own) : undefined;
    return { root: rootOfCheckout(attempts[0]?.git ?? job.git), notebook: exported?.notebook };
  }

  return {
    job: memoize((id: string) => jobs.getJob(id).catch(ignoring(NotFound)).catch(ignoring(Forbidden))),
    policyOf: (job) => policyFor(context, job, true),
    async read(job, task, { harmlessModules }): Promise<Reading> {
      const input = { task, job, startsAnew: job.tasks.length === 1, harmlessModules, ...(await fromGit(job, task)) };
      try {
        return (await readInPlace(code, readingsOf(job.id), input)).reading;
      } catch (error) {
        if (!(error instanceof OverLimit)) throw error;
        const at = { file: `task ${task.key}`, line: 1, text: '' };
        return {
          effects: [{ kind: 'unknown', does: `cannot be read, as ${error.message}`, at, unopened: 'failed' }],
          tablesRead: [],
        };
      }
    },
    placeOf: () => ({}),
    locate: ({ file, cell, line, text }) =>
      text === '' || file.startsWith('task ') ? undefined : { file: shownPath(file), line, ...(cell && { cell }) },
  };
}
