import { safetyOf, wholeReadingOf } from '../../decide/code/task.ts';
import { rowsIn } from '../../decide/writes/changes.ts';
import { readCode } from '../../evidence/code/evidence.ts';
import { kindOfCommit, keepsRows, reachesBackTo, type Commit } from '../../model/delta/commits.ts';
import { attemptsThatRan, Progress, type TaskProgress } from '../../model/runs/progress.ts';
import type { Run } from '../../model/runs/run.ts';
import type { JobPolicy } from '../../policy/resolve.ts';
import { isSchema } from '../../policy/schema.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import { loadUnrecorded } from '../dry-run.ts';
import type { History } from './archive.ts';
import { viewOfPast, type Sources } from './past.ts';
import type { NoteGap } from './report.ts';

export type DoubleAppend = NonNullable<ReturnType<typeof inTable>>;

/** Looks in the tables that the policy declares, and those that the code or lineage shows. */
export async function findDoubleAppends(sources: Sources, run: Run, policy: JobPolicy, noteGap: NoteGap) {
  const { archive, context } = sources;
  const repeated = new Progress(run).tasks.filter((one) => attemptsThatRan(one).length > 1);
  if (repeated.length === 0) return [];
  const at = run.endedAt || context.clock.now();
  const archived = archive.asOf(at, run);
  const { reader } = viewOfPast(sources, run, at);
  const loaded = { ...(await loadUnrecorded(context, reader, run, { at })), policy, byHistoryAlone: true };
  const facts = { ...loaded, code: await readCode(reader, loaded, repeated) };

  const found: (DoubleAppend | undefined)[] = [];
  for (const task of repeated) {
    const declared = safetyOf(task, facts).tables.map(({ declaration }) => declaration.table);
    const listed = await Promise.all(
      declared.map(async (name) => (isSchema(name) ? orFailure(archived.tablesIn(name)) : [name])),
    );
    const named = listed.flatMap((some) => (some instanceof ReadFailed ? [] : some));
    const tables = new Set([...named, ...(archive.lineage.get(run.jobId ?? '')?.tables ?? [])]);
    if (tables.size === 0 && !wholeReadingOf(task, facts)) noteGap('appends-unchecked');
    for (const table of tables) {
      const history = await orFailure(archived.history(table));
      if (history instanceof ReadFailed) noteGap('appends-unchecked', `${table}: ${history.message}`);
      else if (!reachesBackTo(history.commits, attemptsThatRan(task)[0]!.startedAt))
        noteGap('appends-unchecked', `${table}: its history no longer goes back that far`);
      else found.push(inTable(task, table, history));
    }
  }
  return found.filter((one) => one !== undefined);
}

/** Two attempts of one task that each appended to a table, with nothing between them that could have removed rows. */
function inTable(task: TaskProgress, table: string, { commits, byRun }: History) {
  const appends = task.attempts
    .flatMap((attempt) => (byRun.get(attempt.id) ?? []).map((commit) => ({ attempt, commit })))
    .filter(({ commit }) => kindOfCommit(commit) === 'append')
    .sort((a, b) => a.commit.version - b.commit.version);
  const last = appends.at(-1);
  if (!last) return undefined;
  // Whatever was appended before a DELETE, RESTORE or overwrite may have been cleaned up by it.
  const indexOf = ({ version }: Commit) => commits[0]!.version - version;
  const firstOfLast = appends.find(({ attempt }) => attempt === last.attempt)!.commit;
  const cleaned = commits.slice(indexOf(firstOfLast), indexOf(appends[0]!.commit)).find((commit) => !keepsRows(commit));
  const remaining = appends.filter(({ commit }) => commit.version > (cleaned?.version ?? -1));
  const earlier = remaining.filter(({ attempt }) => attempt !== last.attempt);
  if (earlier.length === 0) return undefined;
  return {
    task: task.key,
    table,
    /** What ran the task again: a repair, or Databricks' own retry. */
    by: earlier.some(({ attempt }) => attempt.round !== last.attempt.round) ? 'repair' : 'retry',
    versions: remaining.map(({ commit }) => commit.version),
    /** What the attempts before the last one appended, where history says. */
    earlierRows: rowsIn(earlier.map(({ commit }) => commit)),
  };
}
