import { describeTable } from '../catalog.ts';
import type { Rows } from '../rows.ts';
import type { Context } from '../session.ts';
import type { Target } from '../targets.ts';
import { Unreadable } from '../task-code.ts';
import { renamed, spellColumn } from './conditions.ts';

// An INSERT with no list, `insertInto` and a union match columns by position, whatever the query calls them. A condition
// that its rows meet then holds of the column in that place.

type Layout = Pick<Rows, 'columns' | 'startsLike'>;

/** Its first columns: none if they cannot be worked out, and `undefined` where there is no catalog to ask. */
function columnsOf({ session, workspace }: Context, { columns, startsLike }: Layout): readonly string[] | undefined {
  if (columns) return columns;
  if (!startsLike) return workspace.table && [];
  const declared = session.columns.get(startsLike.name);
  if (declared) return declared.split(',');
  const described = describeTable(startsLike, workspace);
  return described instanceof Unreadable ? [] : (described?.columns ?? (workspace.table && []));
}

/** The same rows, with the conditions that hold once their columns have taken the places of these. */
function placed(context: Context, rows: Rows, into: Layout): Rows {
  if (rows.satisfies.length === 0 || (rows.startsLike && rows.startsLike.name === into.startsLike?.name)) return rows;
  const to = columnsOf(context, into);
  if (!to) return rows;
  const from = columnsOf(context, rows) ?? [];
  const satisfies = renamed(rows.satisfies, (name) => {
    const column = to[from.indexOf(name)];
    return column && spellColumn(column);
  });
  return satisfies.join() === rows.satisfies.join() ? rows : { ...rows, satisfies };
}

/** Rows as a table takes them. Their conditions matter only once the task has emptied a window of it. */
export function placedIn(context: Context, rows: Rows, target: Target): Rows {
  const hasWindow = context.recorder.writes.some((one) => one.where && one.target.name === target.name);
  return hasWindow ? placed(context, rows, { startsLike: target }) : rows;
}

/** The second rows of a union, as the first take them. */
export const placedUnder = (context: Context, first: Rows, second: Rows): Rows =>
  first.satisfies.length > 0 ? placed(context, second, first) : second;
