import { CLOCK, FRESH, hole, ofAttempt, TIED, UNSTABLE, type Taint } from '../holes.ts';
import { hasNulls } from '../rows.ts';
import { doubtOfAssignments, mayBeTarget, usesAssigned, type Assignment } from './assignments.ts';
import { conjunctsOf, isFixed, spell, unqualified } from './conditions.ts';
import type { Evaluated } from './expression.ts';
import { mayBeNull } from './nulls.ts';
import type { Relation } from './relation.ts';
import { argsOf, columnsIn, isOpaque, mapColumns, termsIn, type Term } from './terms.ts';

// A second run of a merge meets the rows that the first has inserted and updated. It is repeatable if each of those is
// matched again, and is then left as it is.

export interface Clause {
  when: 'matched' | 'not matched' | 'not matched by source';
  condition?: Evaluated;
  action: 'insert' | 'update' | 'delete';
  assignments: readonly Assignment[];
  /** For `*`, the columns that it leaves out. */
  allExcept?: readonly string[];
}

export interface Merge {
  source: Relation;
  on: Evaluated;
  clauses: readonly Clause[];
}

/** What a clause puts in a column, if anything. */
function valueIn({ assignments, allExcept }: Clause, name: string): Term | undefined {
  if (allExcept) return allExcept.includes(name) ? undefined : { kind: 'column', path: [name], source: '1' };
  const assigned = assignments.find(({ path }) => path[0] === name);
  return assigned && (assigned.path.length === 1 ? assigned.term : { kind: 'hole', text: hole() });
}

/** A term as it stands for a row that the clause has just written. An update keeps what it does not set. */
const onceWritten = (term: Term, clause: Clause): Term =>
  mapColumns(term, (column) => {
    if (!mayBeTarget(column)) return column;
    const [name = '', ...fields] = column.path;
    const value = valueIn(clause, name);
    if (!value) return clause.action === 'update' ? column : { kind: 'hole', text: hole() };
    if (fields.length === 0) return value;
    return value.kind === 'column' ? { ...value, path: [...value.path, ...fields] } : { kind: 'hole', text: hole() };
  });

const isSame = (a: Term, b: Term) => spell(a) === spell(b);
const comparesWithItself = (term: Term, ...operators: string[]) => {
  const [left, right] = argsOf(term, ...operators) ?? [];
  return !!left && !!right && isSame(left, right);
};

function isSurely(truth: boolean, term: Term): boolean {
  const [negated] = argsOf(term, 'not') ?? [];
  if (negated) return isSurely(!truth, negated);
  const any = argsOf(term, truth ? 'or' : 'and');
  if (any) return any.some((part) => isSurely(truth, part));
  const all = argsOf(term, truth ? 'and' : 'or');
  if (all) return all.every((part) => isSurely(truth, part));
  if (term.kind === 'boolean') return term.text === String(truth);
  return truth ? comparesWithItself(term, '=', '<=>', '<=', '>=') : comparesWithItself(term, '<>', '<', '>');
}

/** An equality between columns of the target and something else. */
function isKey(term: Term): boolean {
  const either = argsOf(term, 'or');
  if (either) return either.some(isKey);
  const sides = argsOf(term, '=', '<=>')?.map(columnsIn) ?? [];
  const ofTarget = sides.filter((columns) => columns.length > 0 && columns.every(mayBeTarget));
  return ofTarget.length > 0 && sides.some((columns) => columns.every(({ source }) => source !== '0'));
}

/** Why a rerun may have other keys, if they have this taint. */
export function doubtOfKeyWith(taint: Taint): string | undefined {
  if (taint & FRESH) return 'on a key that is made afresh';
  return taint & TIED ? 'on a key that depends on the order of rows, or on which duplicate is kept' : undefined;
}

function doubtOfKey({ on, source, clauses }: Merge): string | undefined {
  if (on.taint & UNSTABLE) return doubtOfKeyWith(on.taint);
  if (!isFixed(on.term) && (isOpaque(on.term) || clauses.some(({ when }) => when === 'not matched by source')))
    return 'on a condition that cannot be worked out';
  const conjuncts = conjunctsOf(on.term);
  if (!conjuncts.some(isKey)) return 'on a condition that compares no key';

  const isMetBySource = (term: Term) =>
    columnsIn(term).every(({ source: from }) => from === '1') &&
    source.satisfies.includes(unqualified([spell(term)])[0]!);
  const isNull = (term: Term) =>
    mayBeNull(term, ({ source: from, path }) => from !== '0' && hasNulls(source, path[0]!));
  for (const clause of clauses.filter(({ action }) => action !== 'delete'))
    for (const conjunct of conjuncts) {
      const written = onceWritten(conjunct, clause);
      if (clause.action === 'update' && isSame(written, conjunct)) continue;
      if (clause.when === 'not matched by source') return 'and changes the columns that it matches on';
      if (!isSurely(true, written) && !isMetBySource(written))
        return `on a condition that the rows it ${clause.action}s may not meet`;
      if (clause.action === 'insert' && argsOf(written, '=')?.some(isNull)) return 'on a key that is NULL in some rows';
    }
  return undefined;
}

/** `coalesce(s.a, s.a)` is `s.a`. */
function simplest(term: Term): Term {
  const choices = argsOf(term, 'coalesce', 'nvl', 'ifnull', 'greatest', 'least') ?? argsOf(term, 'if', 'iff')?.slice(1);
  const [first, ...others] = choices?.map(simplest) ?? [];
  return first && others.every((other) => isSame(first, other)) ? first : term;
}

const isStamp = ({ term, taint }: Assignment) => ofAttempt(taint) === CLOCK && termsIn(term).length <= 2;

/** Whether a clause for matched rows would change a row that the first run inserted. */
function changesInserted(matched: Clause, insert: Clause, source: Relation): boolean {
  if (matched.action === 'delete') return true;
  if (matched.condition && isSurely(false, onceWritten(matched.condition.term, insert))) return false;
  const keeps = (name: string, value: Term) => {
    const inserted = valueIn(insert, name);
    return !!inserted && isSame(simplest(onceWritten(value, insert)), simplest(inserted));
  };
  if (matched.allExcept) {
    const names = insert.allExcept ?? source.columns;
    return !names?.every((name) => matched.allExcept!.includes(name) || keeps(name, valueIn(matched, name)!));
  }
  return !matched.assignments.every((one) => isStamp(one) || (one.path.length === 1 && keeps(one.path[0]!, one.term)));
}

/** With several clauses for the same rows, the second run may take another than the first did. */
function switchesClause(clauses: readonly Clause[]): boolean {
  const changes = (clause: Clause, term: Term) =>
    clause.allExcept ? isOpaque(term) || columnsIn(term).some(mayBeTarget) : usesAssigned(term, clause.assignments);
  return clauses.some((taken) => {
    const others = clauses.filter((other) => other !== taken);
    const isMoved = clauses.some(({ condition }) => condition && changes(taken, condition.term));
    const isRuledOut = ({ condition }: Clause) => condition && isSurely(false, onceWritten(condition.term, taken));
    return taken.action === 'update' && isMoved && !others.every(isRuledOut);
  });
}

/** Whether it leaves alone a table that holds just the rows of its source. */
export function onlyCopies(clauses: readonly Clause[]): boolean {
  const isCopy = (one: Assignment) =>
    isStamp(one) || (one.path.length === 1 && isSame(one.term, { kind: 'column', path: one.path, source: '1' }));
  // With a repeatable insert, every row of the source is shown to match itself.
  const inserts = clauses.some(({ action, condition }) => action === 'insert' && !condition);
  return clauses.every(({ when, action, assignments }) =>
    when === 'not matched by source' ? inserts : action !== 'delete' && assignments.every(isCopy),
  );
}

/** Why the merge may leave another result when it is run twice, as a phrase that follows "merges". */
export function doubtOfMerge(merge: Merge): string | undefined {
  const { clauses, source } = merge;
  const of = (when: Clause['when']) => clauses.filter((clause) => clause.when === when);
  const values = clauses.filter(({ action }) => action === 'update').map((one) => doubtOfAssignments(one.assignments));
  const [key, value] = [doubtOfKey(merge), values.find(Boolean)];
  if (key ?? value) return key ?? `with ${value}`;
  if (clauses.some(({ condition }) => condition && (isOpaque(condition.term) || condition.taint & FRESH)))
    return 'under a condition that may differ in a rerun';
  if (of('not matched by source').some(({ condition }) => condition && !isFixed(condition.term)))
    return 'and changes a window that cannot be worked out';
  if (switchesClause(of('matched')) || switchesClause(of('not matched by source')))
    return 'with clauses that turn on the columns it sets';
  if (of('matched').some((matched) => of('not matched').some((insert) => changesInserted(matched, insert, source))))
    return 'so that a second run would change the rows that it inserted';
  return undefined;
}
