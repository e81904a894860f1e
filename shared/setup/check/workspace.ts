import { posix } from 'node:path';
import type { CodeApi, CodeObject } from '../../databricks/code.ts';
import { OverLimit } from '../../decide/facts.ts';
import type { Reading } from '../../effects/effect.ts';
import type { Notebook } from '../../effects/task-code.ts';
import type { TaskInput } from '../../effects/tasks/read-task.ts';
import { textOf } from '../../effects/tasks/settings.ts';
import { readExport } from '../../evidence/code/exports.ts';
import { readInPlace } from '../../evidence/code/in-place.ts';
import { rootOfCheckout, shownPath } from '../../evidence/code/places.ts';
import { Readings } from '../../evidence/code/readings.ts';
import { codeSettingsOf, commitOf, isFromGit } from '../../model/runs/git.ts';
import type { Attempt, Job, TaskDefinition } from '../../model/runs/run.ts';
import { callCache } from '../../util/call-cache.ts';
import { Forbidden, ignoring, NotFound, orRefusal, ReadFailed } from '../../util/errors.ts';
import { memoize } from '../../util/memoize.ts';
import { policyFor, type SetupContext } from '../context.ts';
import { MAX_KEPT_BYTES, readCache, withSharedReads } from '../shared-reads.ts';
import type { JobSource } from './check.ts';

/** How far back to look for a run that shows a Git job's code. */
const MAX_RUNS = 3;

/** Notebooks are counted in characters. */
const MAX_KEPT_EXPORTS = 16 * 2 ** 20;
const MAX_KEPT_TASKS = 20_000;

/** What the code does is all that is asked here, so a listing of its folder saves asking for each file's status. */
function undatedCode(context: SetupContext): CodeApi {
  const { code } = withSharedReads(context).databricks;
  const contents = readCache<Uint8Array | undefined>(MAX_KEPT_BYTES, (bytes) => bytes?.length ?? 0);
  async function find(path: string): Promise<CodeObject | undefined> {
    const [siblings, name] = [await orRefusal(code.list(posix.dirname(path))), posix.basename(path)];
    return siblings instanceof ReadFailed ? undefined : siblings?.find((one) => one.name === name);
  }
  return {
    ...code,
    async download(path, kind, listed) {
      const object = listed ?? (await find(path));
      // A notebook can be shared without its folder.
      if (object?.kind !== kind) return code.download(path, kind);
      const bytes = await contents(`${kind} ${path}`, () => context.admin.downloadBytes(path, kind));
      return bytes && { ...object, modifiedAt: undefined, bytes };
    },
  };
}

/** Where the tasks of jobs from Git have their code, which is as their latest runs checked it out. */
function checkouts({ databricks: { jobs, code } }: SetupContext) {
  const attemptsByJob = readCache<Attempt[]>(MAX_KEPT_TASKS, ({ length }) => length);
  const exports = callCache<Notebook | undefined>(MAX_KEPT_EXPORTS, (one) => one?.cells.join('').length ?? 0);

  /** Latest first. */
  async function checkedOut(jobId: string): Promise<Attempt[]> {
    for await (const page of jobs.listRuns({ jobId, only: 'completed' })) {
      const runs = await Promise.all(page.slice(0, MAX_RUNS).map(({ id }) => jobs.getRun(id)));
      const attempts = runs.flatMap((run) => run.attempts).filter(({ git }) => commitOf(git));
      return attempts.sort((a, b) => b.startedAt - a.startedAt);
    }
    return [];
  }

  /** A notebook of a commit is the same whichever attempt ran it, but not every attempt has an export. */
  async function notebookOf(attempt: Attempt, path: unknown): Promise<Notebook | undefined> {
    const own = memoize(async (_id: string) => (await readExport(code, attempt))?.notebook);
    return (await exports(`${rootOfCheckout(attempt.git)}/${textOf(path)}`, () => own(attempt.id))) ?? own(attempt.id);
  }

  return async (job: Job, task: TaskDefinition): Promise<Pick<TaskInput, 'root' | 'notebook'>> => {
    if (!job.git || !isFromGit(task)) return {};
    const attempts = await attemptsByJob(job.id, () => checkedOut(job.id));
    const path = codeSettingsOf(task)?.notebook_path;
    const own = task.kind === 'notebook' && attempts.find((one) => codeSettingsOf(one.task)?.notebook_path === path);
    return {
      root: rootOfCheckout(attempts[0]?.git ?? job.git),
      notebook: own ? await notebookOf(own, path) : undefined,
    };
  };
}

/** Makes sources of deployed jobs, with their code as it is today. They share what they fetch. */
export function workspaceSources(context: SetupContext): () => JobSource {
  const { jobs } = context.databricks;
  const [code, fromGit] = [undatedCode(context), checkouts(context)];
  const jobOf = readCache<Job | undefined>(MAX_KEPT_TASKS, (job) => job?.tasks.length ?? 0);

  return () => {
    // A job has the limits of one decision.
    const readingsOf = memoize((_jobId: string) => new Readings(code));
    return {
      job: (id) => jobOf(id, () => jobs.getJob(id).catch(ignoring(NotFound)).catch(ignoring(Forbidden))),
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
  };
}
