import { partsOf } from '../../model/delta/table-name.ts';
import type { Input } from '../../model/input.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { inputNamed, type MissingInput } from '../causes/missing-input.ts';
import { readingOf } from '../code/task.ts';
import type { RunWithCode } from '../facts.ts';
import { makesNothingUnseen } from './unnamed.ts';

// An error names only the first input that is missing. A repair that its arrival sets off comes just when the rest of
// the same delivery is likely to be under way.

/** Each costs a call or more, in the decisions that follow an arrival. */
const MAX_OTHERS = 100;

export interface OtherInput {
  task: TaskProgress;
  named: MissingInput;
  /** The task fails without it, and cannot have made it unseen. */
  isNeeded: boolean;
}

/** All that these tasks' code reads, with what it needs first. */
export function inputsOfRerun(tasks: readonly TaskProgress[], facts: RunWithCode): OtherInput[] {
  const all = tasks.flatMap((task) => {
    const { inputs = [], effects = [] } = readingOf(task, facts)?.rerun ?? {};
    const isPlain = makesNothingUnseen(effects);
    return inputs.flatMap(({ target, isGuarded }) => {
      // To look for one, its secret would have to go into a request and the run's record.
      const named = facts.mask(target.name) === target.name ? inputNamed(target) : undefined;
      return named ? { task, named, isNeeded: isPlain && !isGuarded } : [];
    });
  });
  const byName = Map.groupBy(
    all.sort((a, b) => Number(b.isNeeded) - Number(a.isNeeded)),
    ({ named }) => named.name,
  );
  return [...byName.values()].map(([first]) => first!).slice(0, MAX_OTHERS);
}

function schemaOf(table: string): string {
  const { catalog, schema } = partsOf(table);
  return `${catalog}.${schema}`;
}

/** The workspace and the catalog call missing what they only hide, which is unlikely beside a table that they show. */
export const mayBeHidden = ({ store, name }: Input, arrived: readonly Input[]): boolean =>
  store === 'workspace' ||
  (store === 'catalog' && !arrived.some((one) => one.store === store && schemaOf(one.name) === schemaOf(name)));
