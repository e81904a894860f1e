import { quote } from '../../../model/delta/table-name.ts';
import { Slot } from '../../flow.ts';
import { hole, isKnown, METRIC } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import type { Value } from '../../python/values.ts';
import { plainRows } from '../../rows.ts';
import { runSql } from '../../sql/run.ts';
import { methods, type Library } from '../library.ts';
import { columnOf, expressionOf } from './column.ts';
import { DataFrame, frameMethods } from './frame.ts';
import { chained, entriesOf, Handle } from './handle.ts';
import { partsOfName, tableNamed, targetInSql } from './tables.ts';

// Both builders of a merge are spelt out as MERGE INTO, with the source as a temporary view.

const MERGE = 'delta.tables.DeltaMergeBuilder';
const BRANCH = 'pyspark.sql.MergeIntoWriter.When';
const SOURCE = 'source_of_the_merge';

const WHEN = { Matched: 'MATCHED', NotMatched: 'NOT MATCHED', NotMatchedBySource: 'NOT MATCHED BY SOURCE' };

export const sqlOf = (py: Interpreter, value: Value): string =>
  typeof value === 'string' ? `(${value}\n)` : expressionOf(py, value).sql;

export const aliasInSql = (alias: string | undefined): string =>
  alias === undefined ? '' : ` AS ${isKnown(alias) ? quote(alias) : alias}`;

const assignmentsOf = (py: Interpreter, mapping: Value | undefined) =>
  entriesOf(py, mapping ?? hole()).map(({ key, value }) => ({ name: columnOf(py, key).sql, sql: sqlOf(py, value) }));

export const setClause = (py: Interpreter, mapping: Value | undefined): string =>
  `SET ${assignmentsOf(py, mapping)
    .map(({ name, sql }) => `${name} = ${sql}`)
    .join(', ')}`;

function insertClause(py: Interpreter, mapping: Value | undefined): string {
  const all = assignmentsOf(py, mapping);
  return `INSERT (${all.map(({ name }) => name).join(', ')}) VALUES (${all.map(({ sql }) => sql).join(', ')})`;
}

const ACTIONS: Record<string, (py: Interpreter, mapping: Value | undefined) => string> = {
  Update: (py, mapping) => `UPDATE ${setClause(py, mapping)}`,
  UpdateAll: () => 'UPDATE SET *',
  Insert: insertClause,
  InsertAll: () => 'INSERT *',
  Delete: () => 'DELETE',
};

export class Merge extends Handle {
  readonly #source: DataFrame;
  readonly #start: string;
  /** The WHEN clauses so far, which may differ by path. */
  readonly #clauses: Slot<Value>;
  /** `mergeInto`'s builder changes in place, while Delta's gives a new one. */
  readonly #isMutable: boolean;

  constructor(py: Interpreter, source: DataFrame, start: string, isMutable: boolean, clauses: Value = '') {
    super(MERGE, source.taint);
    this.#source = source;
    this.#start = start;
    this.#isMutable = isMutable;
    this.#clauses = new Slot(py.flow, clauses, join);
  }

  static of(py: Interpreter, target: string, source: DataFrame, condition: Value, isMutable = false): Merge {
    const start = `MERGE INTO ${target} USING ${SOURCE}${aliasInSql(source.alias)} ON ${sqlOf(py, condition)}`;
    return new Merge(py, source, start, isMutable);
  }

  when(py: Interpreter, which: string, condition: Value | undefined, action: string): Merge {
    const test = condition === undefined || condition === null ? '' : ` AND ${sqlOf(py, condition)}`;
    const clauses = py.operate('+', this.#clauses.value, `\0WHEN ${which}${test} THEN ${action}`);
    if (!this.#isMutable) return new Merge(py, this.#source, this.#start, false, clauses);
    this.#clauses.set(clauses);
    return this;
  }

  execute(py: Interpreter): Value {
    const { views } = py.session;
    // The builders take clauses in any order, and SQL only in this one.
    const rank = (clause: string) => Object.values(WHEN).findLastIndex((which) => clause.startsWith(`WHEN ${which}`));
    views.set(SOURCE, this.#source.rows);
    py.either([this.#clauses.value], (text) => {
      const clauses = py.text(text).split('\0');
      runSql(py, [this.#start, ...clauses.sort((a, b) => rank(a) - rank(b))].join(' '));
      return null;
    });
    views.set(SOURCE, undefined);
    return new DataFrame(plainRows(METRIC));
  }
}

/** `mergeInto(…).whenMatched(condition)`, which waits for its action. */
class Branch extends Handle {
  readonly finish: (action: string) => Merge;

  constructor(finish: Branch['finish']) {
    super(BRANCH);
    this.finish = finish;
  }
}

export function mergeInto(source: DataFrame, call: Call): Merge {
  const name = call.text(0, 'table') ?? hole();
  const target = targetInSql(tableNamed(call.py, name)) + aliasInSql(partsOfName(name).at(-1));
  return Merge.of(call.py, target, source, call.arg(1, 'condition') ?? hole(), true);
}

const clauses = Object.entries(WHEN).flatMap(([name, which]) => [
  ...Object.entries(ACTIONS).map(([action, spell]) => [
    `when${name}${action}`,
    (self: Merge, call: Call) =>
      self.when(call.py, which, call.arg(0, 'condition'), spell(call.py, call.arg(1, 'set', 'values'))),
  ]),
  [
    `when${name}`,
    (self: Merge, call: Call) => new Branch((action) => self.when(call.py, which, call.arg(0, 'condition'), action)),
  ],
]);

const actions = Object.entries(ACTIONS).map(([action, spell]) => [
  action[0]!.toLowerCase() + action.slice(1),
  (self: Branch, call: Call) => self.finish(spell(call.py, call.arg(0, 'assignments'))),
]);

export const MERGES: Library = {
  ...frameMethods({ mergeInto }),
  ...methods<Merge>(MERGE, { ...Object.fromEntries(clauses), '{execute,merge}': (self, { py }) => self.execute(py) }),
  [`${MERGE}.withSchemaEvolution`]: chained,
  ...methods<Branch>(BRANCH, Object.fromEntries(actions)),
};
