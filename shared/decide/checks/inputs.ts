import { isTable, keyOfInput, STILL_MS, type Flaw } from '../../model/input.ts';
import { hold, note, wait, type Reason } from '../../model/reasons.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { moment, span } from '../../text/phrases.ts';
import { oneLine } from '../../text/plain.ts';
import { utcDateOf } from '../../util/clock.ts';
import { restartChainOf } from '../budget.ts';
import { calendarOf, datedTasks, zoneOf } from '../calendar.ts';
import type { JobChange } from '../changes/job-changes.ts';
import type { Facts } from '../facts.ts';
import { graceEndOf, isWatched, type LateInput } from '../inputs/late-input.ts';
import { mayBeFixed } from './causes.ts';

/** A repair that comes before its input only fails again, and one that comes in mid-delivery loads a part. */
export function checkInputs(facts: Facts, _tasks: readonly TaskProgress[], changes: readonly JobChange[]): Reason[] {
  return facts.inputs.map((input) => {
    const reason = checkDayOfArrival(input, facts) ?? describeInput(input, facts);
    // New code may look somewhere else.
    const isLifted = reason.code === 'input-missing' && mayBeFixed(input.task, facts, changes);
    return isLifted ? note('input-missing', `${subjectOf(input)} is still missing, but the job has changed.`) : reason;
  });
}

const subjectOf = ({ name, where }: LateInput) => `${oneLine(name, 1000)}, which ${where} needs,`;

/** A path with no date in it takes each day's delivery in turn, and a run must not load another day's under its own date. */
function checkDayOfArrival(input: LateInput, facts: Facts): Reason | undefined {
  if (input.state !== 'arrived' || isTable(input.look.input) || /\d{4}/.test(input.look.input.name)) return undefined;
  const { changedAt } = input.look.found!;
  if (facts.policy.anyDay || changedAt <= graceEndOf(facts)) return undefined;
  const dayOf = calendarOf(zoneOf(facts)) ?? utcDateOf;
  const [then, came] = [dayOf(restartChainOf(facts).firstStartedAt), dayOf(changedAt)];
  if (came <= then || datedTasks(facts, [facts.progress.task(input.task)!]).length === 0) return undefined;
  const message =
    `${subjectOf(input)} arrived on ${came}, and the run is from ${then}. Its name has no date, so it may be another ` +
    "day's delivery. If the day does not matter, set anyDay: true.";
  return hold('day-turned', message);
}

/** What follows the input's name. */
const FLAWS: Record<Flaw, (detail: string) => string> = {
  unfinished: (path) =>
    `is only partly there: ${path} shows a write that has not finished, and a repair now may load a part. ` +
    'tuckpoint goes on by itself once the write has finished, or that path has been removed.',
  empty: () => 'has been created, and has no rows yet. tuckpoint goes on by itself once it has been filled.',
  unchecked: (why) =>
    'has been created, but nothing shows that it has been filled, and a repair now may load nothing. tuckpoint goes on ' +
    'by itself once ANALYZE TABLE has counted rows in it, or a SQL warehouse shows some, which takes SELECT on it. ' +
    `The warehouse could not say: ${why}`,
};

function describeInput(input: LateInput, facts: Facts): Reason {
  const subject = subjectOf(input);
  const still = span(STILL_MS);
  switch (input.state) {
    case 'not-late':
      return note('input-not-late', `${subject} is not watched for, as ${input.why}.`);
    case 'unwatchable':
      return note('input-unknown', `${subject} cannot be watched for, as ${input.why}.`);
    case 'unread': {
      const { message } = input.failure;
      return isWatched(input)
        ? wait('input-unknown', `${subject} cannot be looked for just now: ${message}`, input.name)
        : note('input-unknown', `${subject} cannot be watched for: ${message}`, input.name);
    }
    case 'changing':
      return wait('input-arriving', `${subject} is there now. The repair waits until it has been still for ${still}.`);
    case 'unfinished':
    case 'empty':
    case 'unchecked': {
      const message = `${subject} ${FLAWS[input.state](oneLine(input.detail ?? '', 1000))}`;
      return (input.isExpected ? wait : hold)('input-arriving', message, [input.task, keyOfInput(input.look.input)]);
    }
    case 'arrived':
      return note('input-arrived', `${subject} has arrived, and has been still for ${still}.`);
    default: {
      const evidence = [input.task, keyOfInput(input.look.input)];
      const missing = `${subject} is not there yet.`;
      const next = `tuckpoint is watching for it, and goes on by itself once it has arrived and been still for ${still}.`;
      if (!input.isExpected) return hold('input-missing', `${missing} ${next}`, evidence);
      const grace = `The same code has succeeded before, so it has until ${moment(graceEndOf(facts))} before the run is held.`;
      return wait('input-missing', `${missing} ${next} ${grace}`, evidence);
    }
  }
}
