import { Sequence } from '../../python/containers.ts';
import type { Call } from '../../python/call.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { Data, optionsOf, PyObject, taintOf, type Value } from '../../python/values.ts';
import { joinRows, taintOfRows, type Rows } from '../../rows.ts';
import { rowsOfData } from '../duplicates.ts';
import type { Library } from '../library.ts';
import { Column, columnOf, reference } from './column.ts';

export const DATAFRAME = 'pyspark.sql.DataFrame';

/** What it reads was recorded when it was defined. */
export class DataFrame extends PyObject {
  readonly type = DATAFRAME;
  readonly rows: Rows;
  /** What a merge calls it. */
  readonly alias?: string;
  /** It is sorted, so its first rows are the same each time. */
  readonly isSorted: boolean;
  /** The columns that it is sorted by, until any column changes. */
  readonly sortedBy: readonly string[];

  constructor(
    rows: Rows,
    { alias, isSorted = false, sortedBy = [] }: Partial<Pick<DataFrame, 'alias' | 'isSorted' | 'sortedBy'>> = {},
  ) {
    super();
    this.rows = rows;
    this.alias = alias;
    this.isSorted = isSorted;
    this.sortedBy = sortedBy;
    this.taint = taintOfRows(rows);
  }

  /** With other columns or fewer rows, in the same order. */
  with(rows: Rows): DataFrame {
    return new DataFrame(rows, { alias: this.alias, isSorted: this.isSorted });
  }

  column(py: Interpreter, name: Value): Column {
    const column = typeof name === 'number' ? reference('*') : columnOf(py, name);
    // A join may have put another column of this name beside it.
    return column.with({ reference: 'qualified' });
  }

  override traits(): readonly unknown[] {
    return [this.rows.tainted, this.rows.taint];
  }

  override truth(): boolean {
    return true;
  }

  override attribute(py: Interpreter, name: string): Value {
    const path = py.libraries.pathOf(DATAFRAME, name);
    const isMember = py.libraries.lists(path) || py.patches.get(path) || /^_(jdf|sc|jvm)$/.test(name);
    return isMember ? py.member(path, this) : this.column(py, name);
  }

  override item(py: Interpreter, key: Value): Value {
    py.flow.mayRaise();
    const method = key instanceof Column ? 'filter' : key instanceof Sequence ? 'select' : undefined;
    if (key instanceof Data && key.holds.size > 0) return new Data(taintOf(this, key), [this, ...key.holds]);
    return method ? py.call(this.attribute(py, method), { args: [key] }) : this.column(py, key);
  }

  override merge(other: PyObject): PyObject | undefined {
    if (!(other instanceof DataFrame)) return undefined;
    const alias = this.alias === other.alias ? this.alias : undefined;
    return new DataFrame(joinRows(this.rows, other.rows), { alias, isSorted: this.isSorted && other.isSorted });
  }
}

/** A value of unknown shape may be a DataFrame, any of whose columns is made from what the value is. */
export const frameOf = (value: Value | undefined): DataFrame =>
  optionsOf(value ?? null)
    .map((one) => (one instanceof DataFrame ? one : new DataFrame(rowsOfData(one))))
    .reduce((a, b) => a.merge(b) as DataFrame);

/** Lists methods of a DataFrame. They can also be called on the class, as `reduce(DataFrame.union, …)` does. */
export const frameMethods = (models: Readonly<Record<string, (self: DataFrame, call: Call) => Value>>): Library =>
  Object.fromEntries(
    Object.entries(models).map(([name, model]) => [
      `${DATAFRAME}.${name}`,
      (call: Call) =>
        call.self === undefined
          ? model(frameOf(call.arg(0)), call.with({ args: call.args.slice(1) }))
          : model(frameOf(call.self), call),
    ]),
  );
