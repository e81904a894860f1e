import type { TaskProgress } from '../../model/runs/progress.ts';
import { ranBeside } from '../checks/branches.ts';
import type { LoadedRun } from '../facts.ts';
import { ranDownstream } from '../rollback/readers.ts';

/** The tasks whose code a decision needs: those to be rerun, and those that ran after a failure, on their rows or beside them. */
export const tasksToRead = (loaded: LoadedRun, tasks: readonly TaskProgress[]): TaskProgress[] => [
  ...tasks,
  ...ranDownstream(loaded, [...tasks, ...loaded.progress.unsuccessful], tasks),
  ...ranBeside(loaded, tasks),
];
