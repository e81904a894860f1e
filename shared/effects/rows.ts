import { TIED, type Taint } from './holes.ts';
import type { Target } from './targets.ts';

/** What is known of the rows of a query, a DataFrame or a temporary view. */
export interface Rows {
  /** Columns made from the clock or at random, by name in lower case. */
  tainted: ReadonlyMap<string, Taint>;
  /** What any other column may be made from. */
  taint: Taint;
  /** Conditions that every row meets, each in the one spelling that the SQL reader gives it. */
  satisfies: readonly string[];
  /** The columns that the code makes NULL in some rows. `*` stands for any, other than `notNulls`. */
  nulls?: readonly string[];
  notNulls?: readonly string[];
  /** In order, if all are known. */
  columns?: readonly string[];
  /** The table whose columns these start with, in its order. */
  startsLike?: Target;
  /** A query made them from no data, as `SELECT current_user()` does. */
  isConstant?: boolean;
  /** The columns in the ORDER BY of the statement that gave them. */
  sortedBy?: readonly string[];
}

export const plainRows = (taint: Taint = 0): Rows => ({ tainted: new Map(), taint, satisfies: [] });

export const taintOfColumn = ({ tainted, taint }: Rows, name: string): Taint =>
  tainted.get(name.toLowerCase()) ?? taint;

export function taintOfRows({ tainted, taint }: Rows): Taint {
  for (const own of tainted.values()) taint |= own;
  return taint;
}

export const hasNulls = ({ nulls = [], notNulls = [] }: Rows, name: string): boolean =>
  nulls.includes(name) || (nulls.includes('*') && !notNulls.includes(name));

/** The same rows, once these columns are known to have values. */
export const withoutNulls = <T extends Rows>(rows: T, names: readonly string[]): T => ({
  ...rows,
  nulls: rows.nulls?.filter((name) => !names.includes(name)),
  notNulls: [...new Set([...(rows.notNulls ?? []), ...names])],
});

/** The same rows as an outer join or a subtotal gives them, with any column empty. */
export const padded = <T extends Rows>(rows: T): T => ({ ...rows, nulls: ['*'], notNulls: [] });

/** The same rows, any of whose columns may also be made from this. */
export const taintedBy = (rows: Rows, taint: Taint): Rows =>
  taint === 0
    ? rows
    : {
        ...rows,
        taint: rows.taint | taint,
        tainted: new Map([...rows.tainted].map(([name, own]) => [name, own | taint])),
      };

/** What is left when some are picked from rows that tie, which agree only in these columns. */
export function amongTies(rows: Rows, agreed: readonly string[]): Rows {
  const names = new Set([...rows.tainted.keys(), ...(rows.columns ?? agreed)]);
  return {
    ...rows,
    taint: rows.columns ? rows.taint : rows.taint | TIED,
    tainted: new Map([...names].map((name) => [name, taintOfColumn(rows, name) | (agreed.includes(name) ? 0 : TIED)])),
  };
}

/** The columns that are the same whichever of the tied rows was picked. */
export const agreedColumns = (rows: Rows): string[] =>
  [...(rows.columns ?? rows.tainted.keys())].filter((name) => !(taintOfColumn(rows, name) & TIED));

/** Rows that are those of any of these, or of all together. There must be one. */
export function joinAllRows(all: readonly Rows[]): Rows {
  if (all.length === 1) return all[0]!;
  const tainted = new Map<string, Taint>();
  const nulls = new Set<string>();
  const notNulls = new Set<string>();
  let taint = 0;
  for (const rows of all) {
    taint |= rows.taint;
    for (const name of rows.tainted.keys())
      if (!tainted.has(name))
        tainted.set(
          name,
          all.reduce((sum, one) => sum | taintOfColumn(one, name), 0),
        );
    for (const name of rows.nulls ?? []) nulls.add(name);
    for (const name of rows.notNulls ?? []) notNulls.add(name);
  }
  const withNulls = all.filter((rows) => rows.nulls?.length);
  return {
    tainted,
    taint,
    satisfies: all[0]!.satisfies.filter((condition) => all.every(({ satisfies }) => satisfies.includes(condition))),
    nulls: [...nulls],
    notNulls: [...notNulls].filter((name) => !withNulls.some((rows) => hasNulls(rows, name))),
  };
}

export const joinRows = (a: Rows, b: Rows): Rows => joinAllRows([a, b]);
