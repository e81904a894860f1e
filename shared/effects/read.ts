import { effectsOf, inputsOf } from './classify.ts';
import type { CodeInput, Location, Reading, Removal } from './effect.ts';
import { Flow } from './flow.ts';
import { isKnown } from './holes.ts';
import { Budget, PastLimit } from './limits.ts';
import { Process } from './process.ts';
import { Recorder, type RecordedWrite } from './recorder.ts';
import { locationOf } from './sites.ts';
import { Session, type Context } from './session.ts';
import { isScratch } from './targets.ts';
import type { TaskCode, Workspace } from './task-code.ts';

/** What a task's code does, and whether doing it again is safe. It runs none of that code, and does no I/O. */
export function readEffects(code: TaskCode, workspace: Workspace): Reading {
  return follow(code, workspace, (context) => {
    const process = new Process(context);
    process.run();
    return process.idempotent;
  });
}

/** The effects of what `run` records. It gives where the code says `tuckpoint: idempotent`, if it does. */
export function follow(code: TaskCode, workspace: Workspace, run: (context: Context) => Location | undefined): Reading {
  const budget = new Budget();
  const flow = new Flow(budget);
  const { entry } = code;
  const recorder = new Recorder(flow, budget, entry.kind === 'wheel' ? entry.packageName : entry.path);
  let idempotent: Location | undefined;
  try {
    idempotent = run({ code, workspace, budget, flow, recorder, session: new Session(flow, code) });
  } catch (error) {
    // Whatever stopped the reader, the rest of the code is unread.
    const does = error instanceof PastLimit ? error.message : `could not be followed (${(error as Error).name})`;
    recorder.others.push({ kind: 'unknown', does, site: recorder.site, endsReading: true });
    recorder.clock.noteResult(recorder.site);
  }
  const tables = recorder.reads.filter(({ target }) => target.kind === 'table' && isKnown(target.name));
  const paths = recorder.writes.filter(({ target, operation }) => target.kind === 'path' && operation !== 'delete');
  const read = inputsOf(recorder).filter((target) => target.kind === 'path' && !isScratch(target));
  const removals = recorder.writes
    .filter((write) => ['delete', 'overwrite'].includes(write.operation) && !recorder.temporaries.isRemoved(write))
    .map(removalOf);
  const loadsFrom = [...recorder.loadsFrom, ...recorder.writes.flatMap(({ checkpoint }) => checkpoint ?? [])];
  const inputs = namedInputsOf(recorder);
  const { date, time } = recorder.clock;
  return {
    effects: effectsOf(recorder, workspace),
    tablesRead: [...new Set(tables.map(({ target }) => target.name))],
    ...(paths.length > 0 && { pathsWritten: [...new Set(paths.map(({ target }) => target.name))] }),
    ...(read.length > 0 && { pathsRead: [...new Set(read.map(({ name }) => name))] }),
    ...(inputs.length > 0 && { inputs }),
    ...(removals.length > 0 && { removals }),
    ...(loadsFrom.length > 0 && { loadsFrom }),
    ...(date && { clock: locationOf(date) }),
    ...(time && { timeOfDay: locationOf(time) }),
    ...(recorder.taskValue && { taskValue: locationOf(recorder.taskValue) }),
    ...(idempotent && { idempotent }),
  };
}

const removalOf = ({ target, site, operation, where, doubt, isConditional, makesParts }: RecordedWrite): Removal => ({
  target,
  at: locationOf(site),
  ...(!where && !doubt && !isConditional && { isWhole: true }),
  ...(operation === 'overwrite' && target.kind === 'path' && !target.delta && !makesParts && { keepsNames: true }),
});

/** A test for something that the code never reads, such as a flag, is no sign of an input. Nor is what it writes or removes. */
function namedInputsOf({ inputs, writes }: Recorder): CodeInput[] {
  const read = new Set(inputs.flatMap(({ target, isTest }) => (isTest ? [] : target.name)));
  const written = new Set(writes.map(({ target }) => target.name));
  const named = inputs
    .filter(({ target: { name } }) => read.has(name) && !written.has(name) && isKnown(name))
    .map(({ target, reachedFrom, isGuarded }) => ({ target, reachedFrom, isGuarded }));
  return [...new Map(named.map((one) => [`${one.target.name} ${one.reachedFrom} ${one.isGuarded}`, one])).values()];
}
