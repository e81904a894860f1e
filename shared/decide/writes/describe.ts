import { kindOfCommit, predicateOf, rowsOf, type Commit } from '../../model/delta/commits.ts';
import { aboutTasks, extended, located, note, type Reason } from '../../model/reasons.ts';
import { keysOf } from '../../model/runs/progress.ts';
import { wasStarted } from '../../model/runs/results.ts';
import { count, list } from '../../text/phrases.ts';
import { explainObstacle } from '../code/describe.ts';
import type { Audit, Finding } from './audit.ts';
import type { DeclaredWriter } from './suspects.ts';

const MAX_PREDICATE_LENGTH = 160;

export function describeCommit(commit: Commit): string {
  const { version, operation, parameters } = commit;
  const rows = rowsOf(commit);
  const mode = operation === 'WRITE' && parameters.mode ? ` (${parameters.mode})` : '';
  const where = kindOfCommit(commit) === 'window' ? ` where ${predicateOf(commit).slice(0, MAX_PREDICATE_LENGTH)}` : '';
  return `version ${version}: ${operation}${mode}${where}, ${rows === undefined ? 'row count unknown' : count(rows, 'row')}`;
}

export function describeOwn({ commit, doubt, writer: { task }, author }: Finding<'task'>): string {
  const attempt = task.attempts.filter(wasStarted).findIndex(({ id }) => id === author.attemptId) + 1;
  const by = author.direct ? 'by' : 'by a run started from';
  const window = doubt ? `; a rerun may replace other rows, as ${doubt}` : '';
  return `${describeCommit(commit)}, ${by} attempt ${attempt} of ${task.key} (task run ${author.attemptId})${window}`;
}

/** Adds the tasks that write a table, and the line that does where the code shows one. The reason keeps its key. */
export function withCode(given: Reason, writers: readonly DeclaredWriter[]): Reason {
  const reason = aboutTasks(given, keysOf(writers.map(({ task }) => task)));
  const { task, writes: [write] = [] } = writers.find(({ writes }) => writes.length > 0) ?? {};
  if (!task || !write || reason.effect === 'wait') return reason;
  return located(extended(reason, explainObstacle(task.key, write)), write.effect.at);
}

/** Native retries are Databricks' own doing and no check can stop them, but their owner should hear of it. */
export function noteRetriedAppends({ table, own }: Audit): Reason[] {
  const appends = own.filter(({ commit }) => kindOfCommit(commit) === 'append');
  const byRound = Map.groupBy(appends, ({ writer: { task }, author }) => {
    return `${task.key} ${task.attempts.find(({ id }) => id === author.attemptId)?.round}`;
  });
  return [...byRound.values()]
    .filter((findings) => new Set(findings.map(({ author }) => author.attemptId)).size > 1)
    .map((findings) => {
      const versions = list(findings.map(({ commit }) => String(commit.version)));
      const message = `Native retries of ${findings[0]!.writer.task.key} appended to ${table} more than once (versions ${versions}), so it may already hold duplicates.`;
      return note('retries-appended', message);
    });
}
