import { SECOND } from '../../../../shared/util/clock.ts';
import type { Behaviour, Outcome, TaskWrite, Workspace } from '../../../../simulator/index.ts';
import { COMPUTE_START_MS, loadOf } from '../fleet.ts';
import { taskOf } from '../graphs.ts';
import type { UndeclaredRun } from './fleet.ts';
import { DELIVERY, type Task } from './jobs.ts';

/** Every cell takes as long as any other. With `stopsIn`, the attempt ends half way through that one, before its work. */
function workOf(run: UndeclaredRun, { key, cells, table }: Task, stopsIn?: number): Outcome {
  const length = stopsIn === undefined ? cells.length : stopsIn + 0.5;
  const done = cells.slice(0, stopsIn).map(({ does }, index) => ({ does, at: (index + 0.99) / length }));
  const rows = [{ id: 1, load: loadOf(run) }];
  return {
    durationMs: Math.ceil((run.taskMs[key]! * length) / cells.length),
    writes: done.flatMap(({ does: mode, at }): TaskWrite[] => {
      if (mode === 'merge') return [{ table, rows, at, mode, keys: ['id'] }];
      return mode === 'append' || mode === 'overwrite' ? [{ table, rows, at, mode }] : [];
    }),
    effects: done.flatMap(({ does, at }) => (does === 'outside' ? { name: key, at } : [])),
  };
}

/** How soon Spark finds that a path is not there. */
const LOOK_MS = 5 * SECOND;

export function behaviourOf(workspace: Workspace, run: UndeclaredRun): Behaviour {
  const { job, fault } = run;
  /** When the faulty task first asked for compute. */
  let firstAt: number | undefined;
  return ({ taskKey, runId, now }) => {
    const task = taskOf(job, taskKey);
    const whole = workOf(run, task);
    if (fault?.task !== task) return whole;
    const { cause, message, lastsMs, cell, needsGb } = fault;
    const isFirst = firstAt === undefined;
    const lasts = now < (firstAt ??= now) + lastsMs || isFirst;
    const failure = { ...workOf(run, task, cell), error: message, failsInCell: cell };
    switch (cause) {
      case 'compute':
        return lasts ? { computeFails: message } : whole;
      case 'spot':
        return lasts ? { ...whole, drought: 'spot', starved: { computeFails: message } } : whole;
      case 'memory':
        return { ...whole, needsGb, starved: failure };
      case 'input':
        if (isFirst) {
          workspace.inputs.put({ [task.input]: undefined });
          workspace.after(COMPUTE_START_MS + lastsMs, () => workspace.inputs.put({ [task.input]: DELIVERY }));
        }
        return lasts ? { ...failure, durationMs: LOOK_MS } : whole;
      case 'passing':
        return isFirst ? failure : whole;
      case 'bug':
        return failure;
      case 'cancelled':
        if (isFirst) workspace.after(COMPUTE_START_MS + failure.durationMs! - 1, () => workspace.cancel(runId));
        return isFirst ? { ...failure, error: undefined, durationMs: failure.durationMs! + 10 * SECOND } : whole;
    }
  };
}
