import { effectsOf, inputsOf } from './classify.ts';
import type { Location, Reading } from './effect.ts';
import { Flow } from './flow.ts';
import { isKnown } from './holes.ts';
import { Budget, PastLimit } from './limits.ts';
import { Process } from './process.ts';
import { locationOf, Recorder } from './recorder.ts';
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
  }
  const tables = recorder.reads.filter(({ target }) => target.kind === 'table' && isKnown(target.name));
  const paths = recorder.writes.filter(({ target, operation }) => target.kind === 'path' && operation !== 'delete');
  const read = inputsOf(recorder).filter((target) => target.kind === 'path' && !isScratch(target));
  const removals = recorder.writes
    .filter((write) => write.operation === 'delete' && !recorder.temporaries.isRemoved(write))
    .map(({ target, site }) => ({ target, at: locationOf(site) }));
  return {
    effects: effectsOf(recorder, workspace),
    tablesRead: [...new Set(tables.map(({ target }) => target.name))],
    ...(paths.length > 0 && { pathsWritten: [...new Set(paths.map(({ target }) => target.name))] }),
    ...(read.length > 0 && { pathsRead: [...new Set(read.map(({ name }) => name))] }),
    ...(removals.length > 0 && { removals }),
    ...(recorder.clock && { clock: locationOf(recorder.clock) }),
    ...(recorder.timeOfDay && { timeOfDay: locationOf(recorder.timeOfDay) }),
    ...(recorder.taskValue && { taskValue: locationOf(recorder.taskValue) }),
    ...(idempotent && { idempotent }),
  };
}
