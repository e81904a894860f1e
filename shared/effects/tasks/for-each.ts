import { innerSettings, isRecord } from '../../model/runs/parameters.ts';
import type { RawSettings } from '../../model/runs/run.ts';
import type { Reading } from '../effect.ts';
import { hole, taintIn } from '../holes.ts';
import type { TaskToRead, TaskInput } from './input.ts';
import { afterEarlier } from './parts.ts';
import { together } from './readings.ts';
import { References } from './references.ts';
import { textOf } from './settings.ts';

/** More iterations than this are read as one, whose input is not known. */
const MAX_ITERATIONS = 100;

function parseInputs(text: string): unknown[] | undefined {
  try {
    const inputs: unknown = JSON.parse(text);
    return Array.isArray(inputs) ? inputs : undefined;
  } catch {
    return undefined;
  }
}

const distinct = <T>(values: readonly T[]) => [...new Map(values.map((one) => [JSON.stringify(one), one])).values()];

/** A failed iteration does not stop the later ones, so by the time that it is rerun they may have changed its input. */
function afterEarlierIterations(reading: Reading, index: number, all: readonly Reading[]): Reading {
  const earlier = all.slice(0, index);
  return { ...reading, effects: reading.effects.map((effect) => afterEarlier(effect, reading, earlier, 'iteration')) };
}

/** A for-each task does what its inner task does, for each input. */
export function readForEach(toRead: TaskToRead, read: (input: TaskInput) => Reading): Reading {
  const settings = innerSettings(toRead.task);
  const field = Object.keys(settings).find((name) => /(?<!^for_each)_task$/.test(name) && isRecord(settings[name]));
  const task = {
    ...toRead.task,
    key: textOf(settings.task_key),
    kind: field?.slice(0, -'_task'.length) ?? '',
    settings,
  };
  const text = new References(toRead).fill(textOf(toRead.own.inputs));
  const any = { input: hole(taintIn(text)), resolvedValues: undefined };
  const iterations = distinct<{ input: unknown; resolvedValues?: RawSettings }>(
    parseInputs(text)?.map((input) => ({ ...any, input })) ??
      toRead.iterations?.map(({ resolvedValues }) => ({ ...any, resolvedValues })) ??
      [],
  );
  const usesInput = /\{\{\s*input\b/.test(JSON.stringify(settings));
  const each = usesInput && iterations.length > 0 && iterations.length <= MAX_ITERATIONS ? iterations : [any];
  return together(
    each
      .map(({ input, resolvedValues }) => read({ ...toRead, task, resolvedValues, iteration: { input } }))
      .map(afterEarlierIterations),
  );
}
