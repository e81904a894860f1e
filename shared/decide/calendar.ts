import { innerSettings, isRecord } from '../model/runs/parameters.ts';
import type { TaskProgress } from '../model/runs/progress.ts';
import { refersToDay } from '../model/runs/references.ts';
import { ownValuesLeft } from '../model/runs/task-times.ts';
import { utcDateOf } from '../util/clock.ts';
import { restartChainOf } from './budget.ts';
import { readingOf, wholeReadingOf } from './code/task.ts';
import type { LoadedRun, RunWithCode } from './facts.ts';

// Which day a run is for, and whether its parameters tell its code so.

export const zoneOf = ({ run, job }: LoadedRun): string =>
  run.timeZone ?? (job && 'timeZone' in job ? job.timeZone : undefined) ?? 'UTC';

/** Code may ask for the date in the schedule's zone. Unless it does, a cluster gives it in UTC. */
export const clockZonesOf = (loaded: LoadedRun): string[] => [...new Set([zoneOf(loaded), 'UTC'])];

/** Whether a Quartz expression's second, minute and hour are each one number. */
export const isAtMostDaily = (cron: string): boolean => /^\s*(?:\d+\s+){3}/.test(cron);

/** Gives a time's date as YYYY-MM-DD in a Java time zone, which may be an offset such as `GMT+2`. */
export function calendarOf(zone: string): typeof utcDateOf | undefined {
  // Loading the time zone data is slow beside the rest of a command, and most jobs need none.
  if (zone === 'UTC') return utcDateOf;
  const [, sign, hours = '', minutes = '00'] = /^(?:GMT|UTC?)([+-])(\d\d?)(?::?(\d\d))?$/.exec(zone) ?? [];
  try {
    const timeZone = sign ? `${sign}${hours.padStart(2, '0')}:${minutes}` : zone;
    const format = new Intl.DateTimeFormat('sv-SE', { timeZone });
    return (time) => format.format(time);
  } catch {
    return undefined;
  }
}

const YEAR = '((?:19|20)\\d\\d)';
const MONTH = '(0[1-9]|1[0-2])';
const DAY_OF_MONTH = '(0[1-9]|[12]\\d|3[01])';
const LITERAL_DATE = new RegExp(
  `(?<![\\da-f])(?:${YEAR}([-/._]?)${MONTH}\\2${DAY_OF_MONTH}|(\\d\\d?)([-/.])(\\d\\d?)\\6${YEAR})(?![\\da-f])`,
  'g',
);

/** Each date in a text as YYYY-MM-DD. One that ends in its year is read both ways. */
function datesIn(text: string): string[] {
  return [...text.matchAll(LITERAL_DATE)].flatMap(([, year, , month, day, first = '', , second = '', lastYear]) => {
    const [a, b] = [first.padStart(2, '0'), second.padStart(2, '0')];
    return year ? `${year}-${month}-${day}` : [`${lastYear}-${a}-${b}`, `${lastYear}-${b}-${a}`];
  });
}

/** APIs and models name their versions by date, and a caller may pass the same one to every run. */
const VERSION = /version/i;

/** The values in a map or a list of arguments, less any that a name or a flag calls a version. */
function textsIn(values: unknown): string[] {
  if (isRecord(values))
    return Object.entries(values).flatMap(([name, value]) => (VERSION.test(name) ? [] : String(value)));
  if (!Array.isArray(values)) return [];
  const words = values.flatMap((value) => String(value).split(' '));
  const namesVersion = (word = '') => word.startsWith('-') && VERSION.test(word.split('=')[0]!);
  const isVersion = (at: number) =>
    namesVersion(words[at]) || (namesVersion(words[at - 1]) && !words[at - 1]!.includes('='));
  return [words.filter((_, at) => !isVersion(at)).join(' ')];
}

/**
 * The tasks that are given a date of this run's. A date is the run's if it was passed to the run, comes from a reference
 * to its time, or is the very day on which it started. Any other is a constant.
 */
export function datedTasks(loaded: LoadedRun, tasks: readonly TaskProgress[]): readonly TaskProgress[] {
  const { run, recorded } = loaded;
  const { firstStartedAt } = restartChainOf(loaded);
  const isRunsDay = (day: string) =>
    day === utcDateOf(firstStartedAt) || day === calendarOf(zoneOf(loaded))?.(firstStartedAt);
  const givesDay = (text: string) => refersToDay(text) || datesIn(text).some(isRunsDay);

  const usual = new Map(run.parameters.map(({ name, default: value = '' }) => [name, value]));
  const { job_parameters: named, ...legacy } = run.legacyParameters;
  const shown = run.parameters.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value] as const]));
  const values = { ...Object.fromEntries(usual), ...(isRecord(named) && named), ...Object.fromEntries(shown) };
  const jobGivesDay = Object.entries(values).some(([name, value]) => {
    const constants = datesIn(usual.get(name) ?? '');
    return textsIn({ [name]: value }).some(
      (text) => givesDay(text) || datesIn(text).some((day) => !constants.includes(day)),
    );
  });
  const passed = [...Object.values(legacy), recorded.overrides?.given].flatMap(textsIn);
  if (jobGivesDay || passed.some((text) => refersToDay(text) || datesIn(text).length > 0)) return tasks;

  return tasks.filter(({ definition }) => {
    const loop = definition.settings.for_each_task;
    const own = ownValuesLeft(definition, { ...legacy, job_parameters: Object.fromEntries(usual) });
    return [...own, isRecord(loop) ? loop.inputs : ''].some((value) => givesDay(String(value)));
  });
}

/** The tasks whose code asks the clock, or that are given no date of this run's and cannot be read. */
export function undatedTasks(loaded: RunWithCode, tasks: readonly TaskProgress[]): TaskProgress[] {
  if (loaded.policy.anyDay) return [];
  const dated = new Set(datedTasks(loaded, tasks));
  return tasks.filter((task) => {
    // The code was read with the run's parameters, so whatever date they give has not kept it from the clock.
    if (readingOf(task, loaded)?.rerun.clock) return true;
    return !dated.has(task) && !innerSettings(task.definition).condition_task && !wholeReadingOf(task, loaded);
  });
}
