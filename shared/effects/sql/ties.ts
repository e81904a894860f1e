import { lower, type Select } from './ast.ts';
import { spell } from './conditions.ts';
import { anyOf, isOpaque, termsIn, type Term } from './terms.ts';

// Rows that tie in a window are numbered in any order, so a filter on the number may keep another of them in a rerun.

export const numbersRows = (name: string): boolean => name === 'row_number' || name === 'ntile';

/** The terms within a clause, such as the keys of an ORDER BY. */
export const keysIn = (clause: unknown): readonly Term[] => {
  const term = anyOf(clause);
  return 'args' in term ? term.args : [];
};

/** For each window by which the term numbers rows, what that is partitioned and ordered by. */
export function numberingsIn(term: Term, named: Select['named_window'] = []): Term[][] {
  return termsIn(term).flatMap((one) => {
    if (one.kind !== 'operator' || !one.name.includes('"over":')) return [];
    const [call, ...keys] = one.args;
    if (call?.kind !== 'function' || !numbersRows(call.name)) return [];
    const base = /"(?:NamedWindow|window_name)":\{"value":"([^"]*)"/.exec(one.name)?.[1]?.toLowerCase();
    return [[...keys, ...named.flatMap(([name, window]) => (lower(name) === base ? keysIn(window) : []))]];
  });
}

/** Whether rows that agree in these keys agree in the term too. */
export function followsFrom(term: Term, keys: readonly Term[]): boolean {
  const spelt = new Set(keys.map(spell));
  const follows = (one: Term): boolean =>
    spelt.has(spell(one)) || ('args' in one ? one.args.every(follows) : one.kind !== 'column' && one.kind !== 'star');
  return !isOpaque(term) && follows(term);
}

/** The names of those that are whole columns. */
export const namesAmong = (keys: readonly Term[]): string[] =>
  keys.flatMap((key) => (key.kind === 'column' && key.path.length === 1 ? key.path : []));
