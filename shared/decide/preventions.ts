import type { Effect, Location } from '../effects/effect.ts';
import type { Prevention } from '../model/failure.ts';
import { located, note, type ReasonCode } from '../model/reasons.ts';
import { firstStartOf, type TaskProgress } from '../model/runs/progress.ts';
import { list } from '../text/phrases.ts';
import { oneLine } from '../text/plain.ts';
import { HOUR, MINUTE } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { Forbidden, ReadFailed } from '../util/errors.ts';
import { repairsSpent } from './budget.ts';
import { undatedTasks } from './calendar.ts';
import { checkBranches } from './checks/branches.ts';
import { checkDay } from './checks/day.ts';
import { suspectHandlers } from './checks/handlers.ts';
import { asScheduled, repeatsWorkOf } from './checks/other-runs.ts';
import { describeEffect } from './code/describe.ts';
import type { Obstacle } from './code/rerun-safety.ts';
import { groundsFor, readingOf, safetyOf, wholeReadingOf } from './code/task.ts';
import type { Decision } from './decide.ts';
import type { Facts } from './facts.ts';
import { graceEndOf } from './inputs/late-input.ts';
import { planRemedies } from './remedies/plan.ts';
import { checkSuperseded, maySupersede, ranSameTasks } from './superseded.ts';
import type { DeclaredWriter } from './writes/suspects.ts';

// What an owner could change so that the same failure would call nobody. Nothing here tells them to vouch for what the
// code or history plainly shows: `idempotent`, `repeatable`, `anyDay` and `repairOn` are never advised.

/** A hold that takes more changes than this is no quick win. */
const MAX_PREVENTIONS = 4;
const MAX_ADVICE = 600;

type Details = Omit<Prevention, 'key' | 'advice' | 'location'> & { at?: Location };

/** `subject` names the change. It leaves out line numbers and errors' details, which vary while the change does not. */
function prevention(subject: unknown, advice: string, { at, ...details }: Details = {}): Prevention {
  const { message, location } = located(note('task-failure', advice), at?.text ? at : undefined);
  return { key: digest(subject).slice(0, 12), advice: oneLine(message, MAX_ADVICE), location, ...details };
}

const setting = (policy: string, advice: string, details?: Details) =>
  prevention(policy, advice, { policy, ...details });

const REPEATABLE_WRITE =
  "Make that safe to repeat: overwrite the run's own window with replaceWhere, taking the window from a job parameter, or MERGE on a key that is the same in every attempt.";

const rewrite = (key: string, does: string, at?: Location) =>
  prevention([key, does], `Task ${key} ${does}. ${REPEATABLE_WRITE}`, { at });

function forWriter({ task: { key }, declaration: { table }, writes }: DeclaredWriter): Prevention[] {
  if (writes.length === 0) return [rewrite(key, `writes to ${table} in a way that a rerun would repeat`)];
  return writes.map(({ effect }) => rewrite(key, describeEffect(effect), effect.at));
}

function forObstacle(key: string, { effect, fixes }: Obstacle): Prevention {
  const { kind, module, operation, at } = effect;
  const does = describeEffect(effect);
  const subject = [key, does, at.text];
  if (kind === 'outside') {
    const advice = `Task ${key} ${does}, which no history shows. If it is other work that fails, move that line to a last task of its own. Otherwise make it safe to repeat, as with a key by which its receiver drops a repeat, and only then give it the comment "tuckpoint: repeatable".`;
    return prevention(subject, advice, { at });
  }
  const access = fixes.find((fix) => fix.kind === 'access');
  if (access) return prevention([key, 'access'], `Part of the code of ${key} cannot be read. ${access.advice}`);
  if (module) {
    const advice = `Calls into ${module} cannot be read. If they change nothing, say so in the policy.`;
    return setting(`harmlessModules: [${oneLine(module, 200)}]`, advice, { at, everyJob: true });
  }
  if (!operation) return listWrites(key, `Task ${key} ${does}.`, at);
  return prevention(subject, `Task ${key} ${does}. Name the table plainly. ${REPEATABLE_WRITE}`, { at });
}

/** Unlike `idempotent`, this leaves the last word to the tables' history. */
const listWrites = (key: string, why: string, at?: Location) =>
  prevention([key, 'writes'], `${why} If it changes only Delta tables, list them, and their history will decide.`, {
    at,
    policy: `tasks: { ${key}: { writes: [CATALOG.SCHEMA.TABLE] } }`,
  });

function forEffects(facts: Facts, tasks: readonly TaskProgress[]): Prevention[] | undefined {
  const blocked = tasks.filter((task) => !groundsFor(task, facts));
  // The owner has said that it must not run twice.
  if (blocked.some(({ key }) => facts.policy.declarationOf(key).idempotent === false)) return undefined;
  return blocked.flatMap((task) => {
    const { key } = task;
    const { obstacles } = safetyOf(task, facts);
    if (obstacles.length > 0) return obstacles.map((obstacle) => forObstacle(key, obstacle));
    if (!(facts.code.get(key) instanceof Forbidden)) return listWrites(key, `The code of ${key} is not read.`);
    return prevention([key, 'access'], `Give tuckpoint CAN_READ on the code of ${key}, so that it can judge a rerun.`);
  });
}

/** Its rerun after a newer run could put old data over new, whatever parameters the two had. */
const mayUndoNewer = ({ kind, operation, readsItself }: Effect) =>
  kind === 'outside' || readsItself || (operation !== undefined && operation !== 'append');

function forNewerRun(facts: Facts, tasks: readonly TaskProgress[]): Prevention[] | undefined {
  const { run, policy, otherRuns = [] } = facts;
  if (otherRuns instanceof ReadFailed) return undefined;
  const newer = otherRuns.filter((other) => other.id !== run.id && other.startedAt >= firstStartOf(run));
  const laterRuns = newer.filter((other) => maySupersede(run, other) && ranSameTasks(facts, tasks, other));
  if (policy.onNewerRun !== 'close' && checkSuperseded({ ...facts, laterRuns }, tasks)?.effect === 'leave')
    return [setting('onNewerRun: close', 'Close a failure once a later run has done the same work.')];
  const overlaps =
    newer.some((other) => maySupersede(run, other) || repeatsWorkOf(run, asScheduled(facts, other))) ||
    tasks.some((task) => wholeReadingOf(task, facts)?.rerun.effects.some(mayUndoNewer) ?? true);
  if (policy.independentRuns || overlaps) return undefined;
  const advice =
    "No newer run is seen to repeat this one's work. If each run writes only its own rows, say so in the policy.";
  return [setting('independentRuns: true', advice)];
}

function forDay(facts: Facts, tasks: readonly TaskProgress[]): Prevention[] | undefined {
  // Otherwise the job has its date already, and it is a late delivery that may be another day's.
  if (checkDay(facts, tasks).length === 0) return undefined;
  const at = undatedTasks(facts, tasks)
    .map((task) => readingOf(task, facts)?.rerun.clock)
    .find(Boolean);
  const advice =
    'Give the job a parameter with the default {{job.start_time.iso_date}}, and have its code take the date from that and not from the clock.';
  return [prevention('date', advice, { at })];
}

const ON_FAILURE = new Set(['AT_LEAST_ONE_FAILED', 'ALL_FAILED']);

/** Never of a task that only tells people of the failure, which has to go on running. */
function forHandlers(facts: Facts, tasks: readonly TaskProgress[]): Prevention[] {
  const failed = list(facts.progress.failed.map(({ key }) => key));
  const putOff = `If that can wait for a success, make the task depend on ${failed}, with run_if: ALL_SUCCESS.`;
  const below = suspectHandlers(facts).map(({ key, definition, effect }) => {
    const what = ON_FAILURE.has(definition.runIf)
      ? 'If it need only report the failure, have it do no more than that.'
      : putOff;
    const advice = `Task ${key} ran after the failure, and may have changed its input. ${what}`;
    return prevention([key, 'run_if'], advice, { at: effect?.at });
  });
  const beside = checkBranches(facts, tasks).flatMap(({ location: at }) => {
    const advice = `A task on another branch moves or deletes what a rerun would read. ${putOff}`;
    return at ? prevention([at.file, 'run_if'], advice, { at }) : [];
  });
  return [...below, ...beside];
}

function forHistory({ histories, schemas }: Facts): Prevention[] | undefined {
  const unread = [...histories].filter(([, read]) => read instanceof ReadFailed);
  const hasOtherCause =
    unread.some(([, read]) => !(read instanceof Forbidden)) || [...schemas.values()].some((one) => !Array.isArray(one));
  if (hasOtherCause) return undefined;
  return unread.map(([table]) =>
    prevention(
      [table, 'select'],
      `Grant tuckpoint SELECT on ${table}, with USE CATALOG and USE SCHEMA above it, so that it can read its history.`,
    ),
  );
}

/** A queue helps only a run that the job's limit on concurrent runs turned away. */
function forSkipped({ run: { status } }: Facts): Prevention[] | undefined {
  const advice = 'Runs were skipped. Set queue: { enabled: true } on the job, so that they wait their turn.';
  const isForLimit = /concurren/i.test(`${status.code} ${status.result} ${status.message}`);
  return isForLimit && status.code !== 'MAX_JOB_QUEUE_SIZE_EXCEEDED' ? [prevention('queue', advice)] : undefined;
}

function forBudget(facts: Facts): Prevention[] | undefined {
  const isByRule = [...facts.failures.values()].flat().some(({ cause }) => cause.userRule?.maxRepairs !== undefined);
  const ifRecoveredBy = facts.now + facts.policy.holdHours * HOUR;
  const advice = 'The budget was spent, and one more repair succeeded. Allow that one.';
  return isByRule ? undefined : [setting(`maxRepairs: ${repairsSpent(facts) + 1}`, advice, { ifRecoveredBy })];
}

function forLateInput(facts: Facts): Prevention[] | undefined {
  // It is held early if its code has never succeeded, and then no setting gives it time.
  if (facts.now < graceEndOf(facts)) return undefined;
  const { lateInputMinutes, waitHours } = facts.policy;
  const minutes = Math.min(4 * lateInputMinutes, Math.floor(waitHours * 60));
  const ifRecoveredBy = graceEndOf(facts) + (minutes - lateInputMinutes) * MINUTE;
  const advice = 'The input came after the wait for it had ended. Wait longer.';
  return minutes > lateInputMinutes ? [setting(`lateInputMinutes: ${minutes}`, advice, { ifRecoveredBy })] : undefined;
}

/** An error that would recur is best removed, which makes every other reason moot. More memory only allows a repair. */
function forCauses(facts: Facts, tasks: readonly TaskProgress[]): Prevention[] {
  const { answers } = planRemedies(facts, tasks);
  const failures = tasks.flatMap(({ key }) => (facts.failures.get(key) ?? []).map((failure) => ({ key, ...failure })));
  const lasting = failures.filter(({ cause, repeated }) => cause.kind === 'permanent' || repeated === true);
  const moreMemory = Math.min(2 * facts.policy.moreMemory, 16);
  const enlarged = planRemedies({ ...facts, policy: { ...facts.policy, moreMemory } }, tasks).answers;
  return lasting.map(({ key, cause }) => {
    // One grant mends every job that is refused in the same words.
    if (cause.rule === 'permission') {
      const advice = `Grant the access that a rerun would be refused again: ${cause.summary}`;
      return prevention(cause.fingerprint, advice, { removesCause: true, everyJob: true });
    }
    const has = (some: typeof answers, kind: string) =>
      some.some((one) => one.kind === kind && one.need.failure.cause === cause);
    return has(answers, 'offered') && has(enlarged, 'applied')
      ? setting(`moreMemory: ${moreMemory}`, `Task ${key} ran out of memory. Let a repair use larger machines.`)
      : prevention(
          [key, cause.fingerprint],
          `Fix the error that a rerun of ${key} would meet again: ${cause.summary}`,
          {
            removesCause: true,
          },
        );
  });
}

type Advise = (facts: Facts, tasks: readonly TaskProgress[]) => Prevention[] | undefined;

const BY_REASON: Partial<Record<ReasonCode, Advise>> = {
  'not-declared': forEffects,
  'outside-effect': forEffects,
  'partial-write': ({ audits }) => audits.flatMap(({ own }) => own.flatMap(({ writer }) => forWriter(writer))),
  'possible-write': ({ audits }) =>
    audits.flatMap(({ possible }) => possible.flatMap(({ writer }) => forWriter(writer))),
  'history-unknown': forHistory,
  'permanent-failure': forCauses,
  'repeated-failure': forCauses,
  'budget-spent': forBudget,
  'input-missing': forLateInput,
  'newer-run': forNewerRun,
  'day-turned': forDay,
  'handler-ran': forHandlers,
  'daily-cap': ({ policy }) => [
    setting(
      `maxRepairsPerDay: ${Math.min(2 * policy.maxRepairsPerDay, 5000)}`,
      'The job reached its daily cap. Raise it.',
    ),
  ],
  'job-changed': () => [
    setting(
      'onJobChange: repair',
      'The job had changed since the failure. If a repair may run the new version, allow that.',
    ),
  ],
  'mode-ask': () => [
    setting('mode: auto', 'The job asks before every repair. Let those that are shown to be safe go ahead.'),
  ],
  'single-task': () => [
    setting(
      'singleTask: run-now',
      'If nothing else starts this job again after a failure, let tuckpoint start the new run.',
    ),
  ],
  'never-started': forSkipped,
};

const distinct = (all: readonly Prevention[]) => [...new Map(all.map((one) => [one.key, one])).values()];

/** The changes that together lift every reason of a decision. There are none if one reason has no safe answer. */
export function preventionsOf(
  facts: Facts,
  { reasons, tasks: keys }: Pick<Decision, 'reasons' | 'tasks'>,
): Prevention[] {
  const tasks = keys.flatMap((key) => facts.progress.task(key) ?? []);
  // A wait, as for the failed attempt's work to stop, passes with no change.
  const lasting = reasons.filter(({ code, effect }) => effect !== 'note' && (effect !== 'wait' || code in BY_REASON));
  const codes = new Set(lasting.map(({ code }) => code));
  const answers = [...codes].map((code) => BY_REASON[code]?.(facts, tasks) ?? []);
  const all = answers.flat();
  const removed = all.filter(({ removesCause }) => removesCause);
  // The run would not have failed. Closing a superseded run likewise needs no other reason lifted.
  const enough =
    removed.length === [...facts.failures.values()].flat().length
      ? removed
      : all.filter(({ policy }) => policy === 'onNewerRun: close');
  const needed = distinct(enough.length > 0 ? enough : answers.every((some) => some.length > 0) ? all : []);
  return needed.length > MAX_PREVENTIONS ? [] : needed;
}
