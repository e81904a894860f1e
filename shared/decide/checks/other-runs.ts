import { isDeepStrictEqual } from 'node:util';
import { isOlder } from '../../model/backlog.ts';
import { hold, note, wait, type Reason } from '../../model/reasons.ts';
import { mapTexts } from '../../model/runs/parameters.ts';
import { firstStartOf, Progress, repairsOf, roundIdOf, type TaskProgress } from '../../model/runs/progress.ts';
import { expandTimes, timeReferencesIn, timesOf } from '../../model/runs/references.ts';
import { endingOf, mayHaveRunCode, neverStarted } from '../../model/runs/results.ts';
import type { RunSummary } from '../../model/runs/run.ts';
import { waivedBy } from '../../model/waivers.ts';
import { list } from '../../text/phrases.ts';
import { ReadFailed } from '../../util/errors.ts';
import { backlogEntryOf, isOutstanding, originOf } from '../backlog.ts';
import { currentApproval, LATEST_ARRIVAL_MS, mayHaveStarted, restartChainOf } from '../budget.ts';
import type { ChildRun, Facts, LoadedRun } from '../facts.ts';
import { unreadable } from './unreadable.ts';

const idsOf = (runs: readonly RunSummary[]) => runs.map(({ id }) => id).sort();

/** Runs that are otherwise independent still do each other's work when they have the same parameters. */
export const competesWith = ({ run, policy }: LoadedRun, other: RunSummary): boolean =>
  !policy.independentRuns || repeatsWorkOf(run, other);

/** An older run that has just been rerun has started later, and its data is no newer for that. */
export const isOlderWork = (loaded: LoadedRun, other: RunSummary): boolean =>
  isOlder(originOf(loaded, other), backlogEntryOf(loaded)) && !repeatsWorkOf(other, asScheduled(loaded, loaded.run));

/** An old run that is repaired beside or after a newer one can put stale data over fresh. */
export function checkOtherRuns(facts: Facts, tasks: readonly TaskProgress[]): Reason[] {
  const { run, policy, otherRuns } = facts;
  if (!otherRuns || otherRuns instanceof ReadFailed) {
    return [unreadable('other-runs-unknown', "The job's other runs cannot be read", otherRuns)];
  }
  const started = otherRuns.filter(
    (other) => other.id !== run.id && !neverStarted(other) && competesWith(facts, other),
  );
  const others = withoutSuccessor(facts, started);
  const active = idsOf(others.filter(({ status }) => status.phase !== 'ended'));

  const keys = new Set(tasks.filter(({ definition }) => definition.kind !== 'condition').map(({ key }) => key));
  const overtook = ({ status, attempts, hasMoreAttempts }: RunSummary) =>
    endingOf(status) === 'succeeded' ||
    hasMoreAttempts ||
    attempts.some((attempt) => keys.has(attempt.task.key) && mayHaveRunCode(attempt));
  const ended = others.filter(({ status }) => status.phase === 'ended');
  const newer = ended.filter(
    (other) => other.startedAt >= firstStartOf(run) && overtook(other) && !isOlderWork(facts, other),
  );
  const forOtherWork = newer.filter((other) => !repeatsWorkOf(run, asScheduled(facts, other)));
  const failedToo = forOtherWork.filter(
    ({ hasMoreAttempts, attempts }) =>
      !hasMoreAttempts && !attempts.some(({ task, status }) => keys.has(task.key) && endingOf(status) === 'succeeded'),
  );
  // Its own rerun is still to come, and will do again whatever this one does.
  const harmless = failedToo.filter((other) => isOutstanding(facts, other));
  const approval = currentApproval(facts);
  const accepted = approval?.overNewerRuns ? forOtherWork : harmless;

  const advice = policy.independentRuns
    ? 'It had the same parameters, so a repair could also do its work twice.'
    : 'If runs do not affect each other, set independentRuns: true.';
  const reasons: Reason[] = [];
  if (active.length > 0) reasons.push(wait('other-run-active', `Another run of the job is active: ${list(active)}.`));
  const heading = (some: readonly RunSummary[]) =>
    `A newer run has succeeded, or has run a task that would be rerun: ${list(idsOf(some))}.`;
  if (newer.length > accepted.length) {
    const inTheWay = newer.filter((other) => !accepted.includes(other));
    // The key takes in them all, so that it is the same before and after the run is queued.
    const reason = hold(
      'newer-run',
      `${heading(inTheWay)} A repair could put old data over new. ${advice}`,
      idsOf(newer),
    );
    // Only a queued run is decided with its job's backlog, so for any other it is not yet known.
    const mayLapse =
      !facts.backlog && inTheWay.every((other) => failedToo.includes(other) && endingOf(other.status) !== 'succeeded');
    reasons.push(mayLapse ? { ...reason, mayLapse } : reason);
  } else if (newer.length > harmless.length) {
    reasons.push(note('newer-run', waivedBy(approval!.by, heading(newer))));
  } else if (newer.length > 0) {
    reasons.push(
      note('newer-runs-failed', `Newer runs have failed too, and are still to be rerun: ${list(idsOf(newer))}.`),
    );
  }
  return reasons;
}

/**
 * When the reply to run-now was lost, the run that it started must not stand in the way of asking again: the token
 * makes that harmless, and only the answer links the two. One request starts one run, so two candidates both count.
 */
function withoutSuccessor({ run, recorded, policy }: Facts, others: RunSummary[]): RunSummary[] {
  const restart = recorded.restarts.find(({ fromRunId }) => fromRunId === run.id);
  // Where only runs with the same parameters count, one that started late is still likely to be ours.
  const lateMs = policy.independentRuns ? LATEST_ARRIVAL_MS : undefined;
  const candidates = others.filter(
    (other) => restart && other.startedAt >= run.endedAt && mayHaveStarted(restart, other, lateMs),
  );
  return candidates.length === 1 ? others.filter((other) => other !== candidates[0]) : others;
}

/** A run and those that it replaces are one piece of work, even where the job's runs are otherwise independent. */
export function checkReplaced(facts: Facts): Reason[] {
  return restartChainOf(facts).replaced.flatMap(({ runId, failure }) => {
    const earlier = facts.replaced.get(runId);
    const subject = `Run ${runId}, which this run replaces,`;
    if (!earlier || earlier instanceof ReadFailed)
      return [unreadable('other-runs-unknown', `${subject} cannot be read`, earlier)];
    const round = roundIdOf(earlier);
    if (round === failure && earlier.status.phase === 'ended') return [];
    // Either a repair is not in its history yet, or the read is from before it ended. The next one tells which.
    if (round === failure) return [wait('replaced-run-repaired', `${subject} shows as running.`, [runId, round])];
    const message = `${subject} has been repaired since. Another run would do its work again.`;
    return [hold('replaced-run-repaired', message, [runId, round])];
  });
}

/** Rerunning a Run Job task starts its child job from the top, so the child must not be repaired as well. */
export function checkChildren({ children }: Facts, tasks: readonly TaskProgress[]): Reason[] {
  return tasks.flatMap(({ key, ending }) => {
    const child = children.get(key);
    if (child instanceof ReadFailed)
      return [unreadable('child-unknown', `The run that ${key} started cannot be read`, child)];
    return child ? checkChild(key, ending === 'failed', child) : [];
  });
}

function checkChild(key: string, taskFailed: boolean, { run, job }: ChildRun): Reason[] {
  const subject = `Run ${run.id}, which ${key} started,`;
  if (run.status.phase !== 'ended') return [wait('child-active', `${subject} is still active.`)];
  if (job instanceof ReadFailed) return [unreadable('child-unknown', `The job that ${key} runs cannot be read`, job)];
  const madeGood = taskFailed && endingOf(run.status) === 'succeeded' && new Progress(run).unsuccessful.length === 0;
  if (repairsOf(run) === 0 && !madeGood) return [];
  const message = `${subject} has ${madeGood ? 'succeeded' : 'been repaired'}. Rerunning ${key} would do its work again.`;
  return [hold('child-repaired', message)];
}

const RUN_ID = /\{\{\s*(?:job\.run_id|parent_run_id)\s*\}\}/g;

/** Triggers that stand for a person or a program asking for a run: Run now, and running an earlier one again. */
const ASKED_FOR = new Set(['ONE_TIME', 'RETRY']);

export const wasAskedFor = ({ trigger = 'ONE_TIME' }: RunSummary): boolean => ASKED_FOR.has(trigger);

/** A new run that tuckpoint started stands for the run that it replaces, and is nobody's second try at another's work. */
export const asScheduled = ({ recorded }: LoadedRun, run: RunSummary): RunSummary =>
  recorded.restarts.some(({ toRunId }) => toRunId === run.id) ? { ...run, trigger: 'PERIODIC' } : run;

const legacyOf = ({ legacyParameters }: RunSummary) =>
  Object.entries(legacyParameters).filter(
    ([kind, values]) => kind !== 'job_parameters' && Object.keys(values ?? {}).length > 0,
  );

export function valuesOf(run: RunSummary): unknown {
  const named = run.parameters.map(({ name, value, default: fallback }) => [name, value ?? fallback] as const);
  const expand = (text: string) => expandTimes(text, timesOf(run)).replace(RUN_ID, run.id);
  return mapTexts({ ...Object.fromEntries(legacyOf(run)), job_parameters: Object.fromEntries(named) }, expand);
}

/** Whether a parameter says which slice of the data is this run's: one that was passed to it, or a time. */
const namesItsWork = (run: RunSummary) =>
  legacyOf(run).length > 0 ||
  run.parameters.some(
    ({ value, default: usual = '' }) => (value ?? usual) !== usual || timeReferencesIn(usual).length > 0,
  );

/**
 * Whether another run of a job whose runs are independent does this run's work all the same. Where every run has the
 * same constants, one that a schedule or a trigger started has work of its own, and one that was asked for may not.
 */
export const repeatsWorkOf = (run: RunSummary, other: RunSummary): boolean =>
  (namesItsWork(run) || wasAskedFor(other)) && isDeepStrictEqual(valuesOf(run), valuesOf(other));
