import { isDeepStrictEqual } from 'node:util';
import { leave, note, type Reason } from '../model/reasons.ts';
import { innerSettings, isRecord, mapTexts } from '../model/runs/parameters.ts';
import { firstStartOf, type TaskProgress } from '../model/runs/progress.ts';
import { expandTimes, timesOf } from '../model/runs/references.ts';
import { endingOf } from '../model/runs/results.ts';
import type { Attempt, RunSummary } from '../model/runs/run.ts';
import { list } from '../text/phrases.ts';
import { ReadFailed } from '../util/errors.ts';
import { digest } from '../util/digest.ts';
import { restartChainOf } from './budget.ts';
import { calendarOf, clockZonesOf, datedTasks, isAtMostDaily } from './calendar.ts';
import {
  asScheduled,
  checkChildren,
  checkReplaced,
  competesWith,
  repeatsWorkOf,
  valuesOf,
} from './checks/other-runs.ts';
import { checkSafety } from './checks/safety.ts';
import { quoteLine } from './code/describe.ts';
import { safetyOfWhole, needsNoHistory, readingOf, wholeReadingOf } from './code/task.ts';
import type { Facts, LoadedRun } from './facts.ts';

// Under `onNewerRun: close`, a failure is closed once a later run has done the same work.

/** Each such run is for the files or rows that started it, which no parameter need show. */
export const isForItsInput = ({ trigger = '' }: RunSummary): boolean =>
  ['FILE_ARRIVAL', 'TABLE', 'MODEL'].includes(trigger);

/** References that are the same in every run, or that stand for a value which is compared where it is set. */
const SAME_ANYWAY =
  /\{\{\s*(?:job\.(?:id|name|parameters\.[^{}]*)|job_id|task\.(?:name|notebook_path)|task_key|workspace\.\w+|secrets\/[^{}]*|input(?:\.[^{}]*)?)\s*\}\}/g;

const isOpen = (values: unknown) =>
  JSON.stringify(values ?? '')
    .replace(SAME_ANYWAY, '')
    .includes('{{');

/** Whether a later run may have done this one's work, as far as a listing without tasks shows. */
export const maySupersede = (run: RunSummary, other: RunSummary): boolean =>
  other.id !== run.id &&
  endingOf(other.status) === 'succeeded' &&
  ![run, other].some(isForItsInput) &&
  isDeepStrictEqual(valuesOf(run), valuesOf(other));

/** What an attempt ran, and with what, less where it ran. */
function workOf(run: RunSummary, attempt: Attempt): unknown {
  const expand = (text: string) => expandTimes(text, timesOf(run, attempt));
  const { kind, settings } = attempt.task;
  const given = settings[`${kind}_task`];
  const { outcome: _outcome, ...work } = isRecord(given) ? given : {};
  return mapTexts({ kind, work }, expand);
}

/** A reference such as a task value is known only by what Databricks says it came to, in both runs. */
function hadSameParameters(run: RunSummary, own: Attempt, other: RunSummary, theirs: Attempt): boolean {
  const work = workOf(run, own);
  if (!isDeepStrictEqual(work, workOf(other, theirs))) return false;
  const [ours, later] = [own.resolvedValues, theirs.resolvedValues];
  if (!isOpen(work)) return true;
  return own.task.kind !== 'for_each' && ours !== undefined && !isOpen(ours) && isDeepStrictEqual(ours, later);
}

/** Whether a later run has run these tasks to success, and all above them, each with the parameters that it had here. */
export function ranSameTasks(loaded: LoadedRun, tasks: readonly TaskProgress[], other: RunSummary): boolean {
  const { run } = loaded;
  const unresolved = run.parameters.some(({ value, default: usual }) =>
    isOpen(expandTimes(value ?? usual ?? '', timesOf(run))),
  );
  if (unresolved) return false;
  const attempts = Map.groupBy(other.attempts, ({ task }) => task.key);
  return loaded.progress.withUpstream(tasks).every((task) => {
    const theirs = attempts.get(task.key)?.filter(({ status }) => endingOf(status) === 'succeeded') ?? [];
    if (task.ending === 'skipped' && !tasks.includes(task)) return theirs.length === 0;
    const isSame = (attempt: Attempt) =>
      (task.definition.kind === 'condition' || attempt.startedAt >= firstStartOf(run)) &&
      hadSameParameters(run, task.latest, other, attempt);
    return theirs.length > 0 && theirs.every(isSame);
  });
}

/** Names the work of these tasks in a run, so that the sweep can tell from a listing which successes are worth a decision. */
export function keyOfWork(run: RunSummary, keys: readonly string[]): string {
  const work = keys.map((key) => {
    const attempt = run.attempts.findLast(({ task }) => task.key === key);
    const settings = attempt && workOf(run, attempt);
    return isOpen(settings) ? attempt?.resolvedValues : settings;
  });
  const inOrder = (_: string, value: unknown) =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return digest(JSON.stringify([valuesOf(run), work], inOrder));
}

/** Not if scheduled runs have work of their own, or one has run these tasks alike and has left the run held. */
export function scheduleMayClose(facts: Facts, keys: readonly string[]): boolean {
  const { run, otherRuns = [] } = facts;
  const ranAlike = (other: RunSummary) =>
    maySupersede(run, other) &&
    keyOfWork(other, keys) === keyOfWork(run, keys) &&
    other.attempts.some(({ task, status }) => keys.includes(task.key) && endingOf(status) === 'succeeded');
  const hasBeenTried = !(otherRuns instanceof ReadFailed) && otherRuns.some(ranAlike);
  return competesWith(facts, { ...run, trigger: 'PERIODIC' }) && !hasBeenTried;
}

/** Whether the job's schedule makes a whole day this run's work, and the task is told which day. */
const isForWholeDay = (facts: Facts, task: TaskProgress): boolean =>
  facts.run.trigger === 'PERIODIC' && isAtMostDaily(facts.run.cron ?? '') && datedTasks(facts, [task]).length > 0;

const ANY_DAY = "If any later run does an earlier one's work, set anyDay: true.";

/** A clause on how the code may have given the later run other work, if it may. */
function whyOtherWork(facts: Facts, tasks: readonly TaskProgress[], later: RunSummary): string | undefined {
  const isSameDay = clockZonesOf(facts)
    .map(calendarOf)
    .every((dayOf) => dayOf && dayOf(restartChainOf(facts).firstStartedAt) === dayOf(later.endedAt));
  for (const task of facts.progress.withUpstream(tasks)) {
    if (task.definition.kind === 'condition' || task.ending === 'skipped') continue;
    const { clock, timeOfDay, taskValue } = readingOf(task, facts)?.rerun ?? {};
    if (taskValue) return `${task.key} takes a task value at ${quoteLine(taskValue)}`;
    if (facts.policy.anyDay) continue;
    // The parameters of a child job's tasks are not compared, so any use of the clock counts there.
    const at = isSameDay && !innerSettings(task.definition).run_job_task ? timeOfDay : clock;
    // Whoever started the later run, "the last hour" was another hour by then.
    if (at) return `${task.key} depends on the clock at ${quoteLine(at)}`;
    if (!wholeReadingOf(task, facts) && !(isSameDay && isForWholeDay(facts, task)))
      return `not all of the code of ${task.key} can be read, and it may take its day or hour from the clock. ${ANY_DAY}`;
  }
  return undefined;
}

/** A clause on what the failure may have left behind, beside the later run's rows. */
function whyNotClean(facts: Facts, tasks: readonly TaskProgress[], later: RunSummary): string | undefined {
  if (facts.recorded.rollbacks.length > 0) return 'this run has had a rollback.';
  const found = [checkSafety, checkChildren, checkReplaced].flatMap((check) => check(facts, tasks));
  if (found.some(({ effect, code }) => effect !== 'note' || code === 'retries-appended'))
    return 'nothing shows that what this run had already done is harmless beside that.';
  // Scheduled runs with the same constants are meant to repeat each other's tasks.
  const twice = facts.progress.tasks.filter(
    (task) =>
      task.ending === 'succeeded' &&
      task.definition.kind !== 'condition' &&
      !needsNoHistory(safetyOfWhole(task, facts).grounds),
  );
  if (twice.length === 0 || !repeatsWorkOf(facts.run, asScheduled(facts, later))) return undefined;
  return `${list(twice.map(({ key }) => key))} succeeded in both runs, and may have written its rows twice.`;
}

/** Closes the failure, or notes why a later run with the same parameters does not. */
export function checkSuperseded(facts: Facts, tasks: readonly TaskProgress[]): Reason | undefined {
  const [first] = facts.laterRuns;
  if (!first) return undefined;
  const later = facts.laterRuns.find((other) => !whyOtherWork(facts, tasks, other)) ?? first;
  const ran = `Run ${later.id} has since run ${list(tasks.map(({ key }) => key))} to success with the same parameters`;
  const why = whyOtherWork(facts, tasks, later) ?? whyNotClean(facts, tasks, later);
  return why
    ? note('not-superseded', `${ran}. That does not close this failure, as ${why}`)
    : leave('superseded', `${ran}, so there is nothing left to repair.`, later.id);
}
