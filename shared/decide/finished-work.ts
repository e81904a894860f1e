import type { FinishedTask } from '../effects/effect.ts';
import { reachesBackTo } from '../model/delta/commits.ts';
import { takesIn } from '../model/delta/table-name.ts';
import type { Reason, ReasonCode } from '../model/reasons.ts';
import { innerSettings } from '../model/runs/parameters.ts';
import { Progress, type TaskProgress } from '../model/runs/progress.ts';
import { list } from '../text/phrases.ts';
import { ReadFailed } from '../util/errors.ts';
import { currentApproval } from './budget.ts';
import { mayHaveFinishedWork } from './code/child.ts';
import { confirmedOf } from './code/declaration.ts';
import { rerunSafety } from './code/rerun-safety.ts';
import { readingOf } from './code/task.ts';
import type { ChildRun, Facts, Read } from './facts.ts';
import { describeCommit } from './writes/describe.ts';
import { earliest, schemasToList, writersByTable } from './writes/suspects.ts';

// What a child run has finished that is not shown to be safe to repeat, and that a rerun of its parent's task would.

export interface FinishedWork {
  task: TaskProgress;
  child: Read<ChildRun>;
  /** One for each harmful commit or, failing those, for each finished task that is in doubt. */
  lines: string[];
}

export const isLoop = ({ definition }: TaskProgress) => definition.kind === 'for_each';

/** `found` are the checks' reasons. While they wait for a fact, its absence is no doubt yet. */
export function findFinishedWork(
  facts: Facts,
  tasks: readonly TaskProgress[],
  found: readonly Reason[],
): FinishedWork[] {
  const waived = currentApproval(facts)?.covers ?? [];
  const awaits = (...codes: ReasonCode[]) =>
    !facts.overdue &&
    codes.some((code) => {
      const first = found.find((one) => one.code === code && one.effect === 'wait');
      return first && !waived.includes(first.key);
    });

  return tasks.flatMap((task) => {
    const children = facts.childRuns.get(task.key) ?? [];
    // Whoever names a task that succeeded is asking for its work to be done again.
    const isAskedFor = task.ending === 'succeeded' && facts.choices.tasks?.includes(task.key);
    const isSettled = isAskedFor || confirmedOf(task.key, facts.policy).idempotentByKey;
    const mayDoubt = children.length > 0 && !isSettled && !awaits('code-unknown', 'child-unknown');
    const tables = mayDoubt && !awaits('settling', 'history-unknown', 'possible-write') ? unclear(facts, task) : [];
    return children.flatMap((child) => {
      const commits = isLoop(task) || child === children.at(-1) ? finishedCommits(facts, task, child) : [];
      const lines = commits.length > 0 || !mayDoubt ? commits : doubts(facts, task, child, tables);
      return lines.length > 0 ? { task, child, lines } : [];
    });
  });
}

function finishedCommits({ audits }: Facts, task: TaskProgress, child: Read<ChildRun>): string[] {
  const run = child instanceof ReadFailed ? undefined : child.run;
  const progress = run && new Progress(run);
  const finished = progress?.tasks.filter(mayHaveFinishedWork) ?? [];
  // In a loop, another run may be the child of an iteration that is not rerun.
  const mayBeOfAnotherRun =
    !run || !isLoop(task) || finished.some(({ definition }) => innerSettings(definition).run_job_task);
  return audits.flatMap(({ table, own, possible }) =>
    // A child names only its iteration as what started it, so its commits are not traced to the loop.
    [...own, ...(isLoop(task) ? possible : [])].flatMap(({ writer, commit }) => {
      const author = progress?.taskOfAttempt(commit.runId ?? '');
      // One that an iteration, a grandchild or an earlier child made may be finished work too.
      const mayBeFinished = run && commit.jobRunId === run.id ? finished.length > 0 : mayBeOfAnotherRun;
      return writer.task === task && (author ? finished.includes(author) : mayBeFinished)
        ? `${table}, ${describeCommit(commit)}${author ? `, by ${author.key}` : ''}`
        : [];
    }),
  );
}

/** The task's tables and schemas whose history does not say what it has committed. */
function unclear(facts: Facts, task: TaskProgress): string[] {
  const tables = [...writersByTable(facts, [task])].filter(([table, writers]) => {
    const audit = facts.audits.find((one) => one.table === table);
    if (!audit || !reachesBackTo(audit.commits, earliest(writers))) return true;
    return audit.possible.some(({ writer, commit }) => writer.task === task && !(isLoop(task) && commit.jobRunId));
  });
  const schemas = schemasToList(facts, [task]).filter((schema) => !Array.isArray(facts.schemas.get(schema)));
  return [...tables.map(([table]) => table), ...schemas];
}

function doubts(facts: Facts, task: TaskProgress, child: Read<ChildRun>, unclearTables: readonly string[]): string[] {
  const { policy } = facts;
  const { saysIdempotent, writes } = confirmedOf(task.key, policy);
  const describe = (what: string, isOpen: boolean, tables: readonly string[]) => {
    if (isOpen) return [`${what}, which is not shown to be safe to run again`];
    return tables.length > 0 ? [`${what}, which may have written to ${list(tables)}`] : [];
  };
  if (child instanceof ReadFailed)
    return describe(`any task that succeeded there (${child.message})`, !saysIdempotent && !writes, unclearTables);

  const read = readingOf(task, facts)?.finished;
  if (read) {
    const mayWrite = ({ effects, tables }: FinishedTask, name: string) =>
      effects.some(({ kind }) => kind === 'unknown') ||
      tables.some((table) => takesIn({ table }, name) || table === name);
    return read
      .filter(({ runId }) => runId === child.run.id)
      .flatMap((one) =>
        describe(
          one.key,
          rerunSafety(task.key, one, policy).obstacles.length > 0,
          unclearTables.filter((name) => mayWrite(one, name)),
        ),
      );
  }
  // With no code, only declarations speak. A glob or tag on the parent's task does not outweigh the child's own.
  const ofChild = child.job instanceof ReadFailed ? undefined : policy.ofJob(child.job);
  return new Progress(child.run).tasks.filter(mayHaveFinishedWork).flatMap(({ key }) => {
    const own = ofChild && confirmedOf(key, ofChild);
    if (own?.saysIdempotent || own?.writes?.length === 0) return [];
    const isDenied = own?.writes !== undefined || ofChild?.declarationOf(key).idempotent === false;
    return describe(key, !writes && (!saysIdempotent || isDenied), unclearTables);
  });
}
