import type { Effect, Location, Reading } from '../effect.ts';
import type { Unreadable } from '../task-code.ts';
import type { TaskToRead } from './input.ts';

export const readingOf = (...effects: Effect[]): Reading => ({ effects, tablesRead: [] });

/** Where a task's settings decide, and no line of code does. */
export const inSettings = ({ task }: TaskToRead, text = `${task.kind}_task`): Location => ({
  file: `task ${task.key}`,
  line: 1,
  text,
});

export const bySettings = (toRead: TaskToRead, kind: Effect['kind'], does: string, text?: string): Reading =>
  readingOf({ kind, does, at: inSettings(toRead, text), noStatement: true });

/** Code that a task's settings name, and that could not be opened. */
export const notOpened = (toRead: TaskToRead, what: string, why: Unreadable): Reading =>
  readingOf({
    kind: 'unknown',
    does: `${what} that cannot be read, as ${why.message}`,
    at: inSettings(toRead),
    noStatement: true,
    unopened: why.kind,
  });

/** The reading of a task with these parts. It is `idempotent` only if each part says so. */
export function together(readings: readonly Reading[]): Reading {
  const effects = readings.flatMap((reading) => reading.effects);
  const pathsWritten = readings.flatMap((reading) => reading.pathsWritten ?? []);
  const pathsRead = readings.flatMap((reading) => reading.pathsRead ?? []);
  const inputs = readings.flatMap((reading) => reading.inputs ?? []);
  const removals = readings.flatMap((reading) => reading.removals ?? []);
  const loadsFrom = readings.flatMap((reading) => reading.loadsFrom ?? []);
  const first = (place: 'clock' | 'timeOfDay' | 'taskValue') => readings.find((reading) => reading[place])?.[place];
  const [clock, timeOfDay, taskValue] = [first('clock'), first('timeOfDay'), first('taskValue')];
  const idempotent = readings.every((reading) => reading.idempotent) && readings[0]?.idempotent;
  return {
    effects: [...new Map(effects.map((effect) => [JSON.stringify(effect), effect])).values()],
    tablesRead: [...new Set(readings.flatMap((reading) => reading.tablesRead))],
    ...(pathsWritten.length > 0 && { pathsWritten }),
    ...(pathsRead.length > 0 && { pathsRead }),
    ...(inputs.length > 0 && { inputs }),
    ...(removals.length > 0 && { removals }),
    ...(loadsFrom.length > 0 && { loadsFrom }),
    ...(clock && { clock }),
    ...(timeOfDay && { timeOfDay }),
    ...(taskValue && { taskValue }),
    ...(idempotent && { idempotent }),
  };
}
