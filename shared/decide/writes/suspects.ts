import { changesNoRow, kindOfCommit, predicateOf, reachesBackTo, type Commit } from '../../model/delta/commits.ts';
import { parsePredicate } from '../../model/delta/predicate.ts';
import { takesIn } from '../../model/delta/table-name.ts';
import { attemptsThatRan, earliestStartOf, type TaskProgress } from '../../model/runs/progress.ts';
import { isSchema } from '../../policy/schema.ts';
import { SECOND } from '../../util/clock.ts';
import { ReadFailed } from '../../util/errors.ts';
import { repeatableEverywhere, type CheckedTable } from '../code/rerun-safety.ts';
import { groundsFor, safetyOf, type CodeFacts } from '../code/task.ts';
import type { LoadedRun, RunWithCode, TableEvidence } from '../facts.ts';
import { commitsInEffect } from '../rollback/undone.ts';
import { windowDoubts } from './fixed-window.ts';

// Which tables must be read to clear a task, and which of their commits would make a rerun harmful.

/** Delta's commit times and the Jobs service's start times come from different clocks. */
export const CLOCK_SLACK_MS = 5 * SECOND;

/** A task that ran code, and what its owner declared, or its code shows, of one table. */
export interface DeclaredWriter extends CheckedTable {
  task: TaskProgress;
  /** No commit before this can be its own. */
  since: number;
}

/** The tables of a task that is held anyway are read too, so that the hold shows what was written there. */
const tablesOf = (task: TaskProgress, facts: CodeFacts): CheckedTable[] =>
  (groundsFor(task, facts) ?? 'history') === 'history' ? safetyOf(task, facts).tables : [];

export const schemasToList = (facts: CodeFacts, tasks: readonly TaskProgress[]): string[] =>
  [...new Set(tasks.flatMap((task) => tablesOf(task, facts).map(({ declaration }) => declaration.table)))]
    .filter(isSchema)
    .sort();

const readsItself = ({ writes }: CheckedTable) => writes.some(({ effect }) => effect.readsItself);

/** Adds what the policy's `tables` says of it. */
function withSharedWord(checked: CheckedTable, { policy }: CodeFacts): CheckedTable {
  const { declaration } = checked;
  const shared = repeatableEverywhere(declaration.table, policy, readsItself(checked));
  if (shared.length === 0) return checked;
  const repeatable = [...new Set([...(declaration.repeatable ?? []), ...shared])];
  return { ...checked, declaration: { ...declaration, repeatable } };
}

/** The tasks to be cleared by each table's history, in order of table. */
export function writersByTable(
  facts: RunWithCode & Pick<TableEvidence, 'schemas' | 'notCreated'>,
  tasks: readonly TaskProgress[],
): Map<string, DeclaredWriter[]> {
  const writers = tasks.flatMap((task) => {
    const checked = tablesOf(task, facts);
    const listed = checked.flatMap(({ declaration, ...rest }) => {
      const tables = facts.schemas.get(declaration.table);
      if (!tables || tables instanceof ReadFailed) return [];
      return tables
        .filter((table) => takesIn(declaration, table))
        .map((table) => ({ ...rest, declaration: { ...declaration, table } }));
    });
    // A table that is declared by name overrides its schema's declaration.
    const named = checked.filter(({ declaration }) => !isSchema(declaration.table));
    const byTable = new Map([...listed, ...named].map((one) => [one.declaration.table, one]));
    const since =
      Math.min(...attemptsThatRan(task).map((attempt) => earliestStartOf(attempt, facts.run))) - CLOCK_SLACK_MS;
    return [...byTable.values()]
      .filter(({ declaration }) => !facts.notCreated.has(declaration.table))
      .map((one): DeclaredWriter => ({ ...withSharedWord(one, facts), task, since }));
  });
  const groups = Map.groupBy(writers, ({ declaration }) => declaration.table);
  return new Map([...groups].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export const earliest = (writers: readonly DeclaredWriter[]): number => Math.min(...writers.map(({ since }) => since));

/** The last moment at which one of the task's attempts was running. */
export const lastRunningAt = ({ task }: DeclaredWriter): number =>
  Math.max(...attemptsThatRan(task).map(({ endedAt }) => endedAt || Infinity)) + CLOCK_SLACK_MS;

/** History cannot tell a keyed upsert from `x = x + 1`, so only the owner can call such an operation repeatable. */
function isRepeatable(commit: Commit, { declaration: { repeatable = [] }, writes }: DeclaredWriter): boolean {
  const effect = kindOfCommit(commit);
  // A column that is renamed, or a watermark that is kept in a property, changes no row.
  if (effect === 'properties') return !writes.some((write) => write.effect.operation === 'ddl');
  if (changesNoRow(effect)) return true;
  // A predicate that cannot be read may be always true.
  if (effect === 'window' && !parsePredicate(predicateOf(commit))) return repeatable.includes('overwrite');
  if (effect === 'dynamic' && repeatable.includes(commit.operation === 'WRITE' ? 'overwrite' : 'replace')) return true;
  return effect !== 'other' && repeatable.includes(effect);
}

export interface Suspect {
  commit: Commit;
  /** Why a `replaceWhere` is not shown to be a fixed window of the run. */
  doubt?: string;
}

/** A window can look fixed in history, and yet be filled from rows that its first commit has changed. */
function doubtInCode(writer: DeclaredWriter): string | undefined {
  if (readsItself(writer) && writer.declaration.window === undefined) return 'the task also reads this table';
  return writer.declared ? undefined : 'its code does not show that the window is fixed';
}

/** The commits that would make a rerun harmful, should they be the task's. Those that a rollback dealt with are not. */
export function suspectCommits(
  facts: Pick<LoadedRun, 'run' | 'recorded' | 'now'>,
  writer: DeclaredWriter,
  commits: readonly Commit[],
): Suspect[] {
  const { task, declaration, since } = writer;
  const attemptIds = new Set(task.attempts.map(({ id }) => id));
  const doubtOf = windowDoubts(facts, writer, commits);
  return commitsInEffect(declaration.table, commits, task, facts.recorded.rollbacks)
    .filter(({ at, runId = '' }) => at >= since || attemptIds.has(runId))
    .filter((commit) => !isRepeatable(commit, writer))
    .map((commit) => ({
      commit,
      doubt: kindOfCommit(commit) === 'window' ? (doubtOf(commit) ?? doubtInCode(writer)) : undefined,
    }))
    .filter(({ commit, doubt }) => doubt !== undefined || kindOfCommit(commit) !== 'window');
}

/** The schemas of these tasks that are not listed, and their tables whose history is not read back to when they began. */
export const unreadTables = (facts: RunWithCode & TableEvidence, tasks: readonly TaskProgress[]) => [
  ...schemasToList(facts, tasks)
    .map((name) => ({ name, read: facts.schemas.get(name) }))
    .filter(({ read }) => !Array.isArray(read)),
  ...[...writersByTable(facts, tasks)].flatMap(([name, writers]) => {
    const read = facts.histories.get(name);
    return Array.isArray(read) && reachesBackTo(read, earliest(writers)) ? [] : [{ name, read }];
  }),
];
