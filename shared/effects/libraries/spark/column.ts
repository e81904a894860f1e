import { taintOfFileColumn } from '../../fresh-names.ts';
import { quote } from '../../../model/delta/table-name.ts';
import { CLOCK, DAY, hole, isKnown, taintIn, type Taint } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Sequence, valuesIn } from '../../python/containers.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { Data, objectsIn, OneOf, PyObject, taintOf, type Value } from '../../python/values.ts';
import { plainRows, taintOfColumn, taintOfRows, type Rows } from '../../rows.ts';
import { readExpression, stringLiteral } from '../../sql/run.ts';
import { partsOfName } from './tables.ts';

export const COLUMN = 'pyspark.sql.Column';
export const NOW = 'current_timestamp()';
/** A longer expression keeps only what it is made from. */
const MAX_SQL = 2000;

const OPERATORS: Record<string, string> = {
  ...Object.fromEntries(['+', '-', '*', '/', '%', '<', '<=', '>', '>=', '!='].map((one) => [one, one])),
  '==': '=',
  '&': 'AND',
  '|': 'OR',
};

interface Shape {
  sql: string;
  /** The columns that it uses, each as the parts of its name. `*` stands for any. */
  uses?: readonly (readonly string[])[];
  /** What it is made from, apart from those columns. */
  taint?: Taint;
  /** The name that it has when selected, in lower case. */
  name?: string;
  /** It only names a column: plainly, or as one of a certain DataFrame or alias. */
  reference?: 'plain' | 'qualified';
  /** The code makes it NULL in some rows, which no key equals. */
  isNull?: boolean;
  /** As a sort key or a window: the columns in which rows that tie by it agree. */
  sortsBy?: readonly string[];
  /** For each window by which it numbers rows, that window's `sortsBy`. */
  ties?: readonly (readonly string[])[];
}

/** A Column is kept as SQL, so that the SQL reader judges merges and windows for both languages. */
export class Column extends PyObject implements Shape {
  readonly type = COLUMN;
  readonly sql: string;
  readonly uses: readonly (readonly string[])[];
  readonly name?: string;
  readonly reference?: Shape['reference'];
  readonly isNull?: boolean;
  readonly sortsBy: readonly string[];
  readonly ties: readonly (readonly string[])[];

  constructor({ sql, uses = [], taint = 0, name, reference, isNull, sortsBy, ties = [] }: Shape) {
    super();
    this.uses = [...new Map(uses.map((parts) => [parts.join('.'), parts])).values()];
    this.taint = taint;
    this.sql = sql.length > MAX_SQL ? opaqueSql(this.uses, taint) : sql;
    this.name = name;
    this.reference = reference;
    this.isNull = isNull;
    this.sortsBy = sortsBy ?? (reference && uses[0]?.length === 1 ? uses[0] : []);
    this.ties = ties;
  }

  override get isCallback(): boolean {
    return false;
  }

  with(changes: Partial<Shape>): Column {
    const { sql, uses, taint, name, isNull, ties } = this;
    return new Column({ sql, uses, taint, name, isNull, ties, ...changes });
  }

  /** What it is made from, as a column of these rows. */
  taintOver(py: Interpreter, rows: Rows): Taint {
    const names = this.uses.flat();
    const isOpen = names.some((name) => name === '*' || !isKnown(name));
    const used = isOpen ? [taintOfRows(rows)] : names.map((name) => taintOfColumn(rows, name));
    const taint = used.reduce((a, b) => a | b, this.taint | taintOfFileColumn(py.recorder, names));
    // The SQL reader knows which functions make a date of a time.
    return taint & CLOCK && !isOpen && this.sql !== NOW && this.sql.includes('(')
      ? readExpression(py, this.sql, rows).taint | (this.taint & DAY)
      : taint;
  }

  override attribute(py: Interpreter, name: string): Value {
    const path = py.libraries.pathOf(COLUMN, name);
    return py.libraries.lists(path) || py.patches.get(path) ? py.member(path, this) : this.field(name);
  }

  field(name: string): Column {
    return opaque([this]).with({ name: name.toLowerCase() });
  }

  /** Any attribute is a field, so this is a method that is not listed. */
  override call({ py }: Call): Value {
    py.recorder.unknown('calls a method of a DataFrame or a Column that is not known');
    return new Data();
  }

  override item(py: Interpreter, key: Value): Value {
    return opaque([this, literalOf(py, key)]).with({ name: typeof key === 'string' ? key.toLowerCase() : undefined });
  }

  override operate(py: Interpreter, operator: string, other: Value | undefined, reflected: boolean): Value | undefined {
    if (other === undefined) return compose([this], (sql) => `(${operator === '~' ? 'NOT' : operator} ${sql})`);
    if (operator.endsWith('in')) return undefined;
    const operand = operator === '&' || operator === '|' ? columnOf(py, other) : literalOf(py, other);
    const operands = reflected ? [operand, this] : [this, operand];
    const symbol = OPERATORS[operator];
    // To compare with the time is to pick a window, wherever that is done.
    const day = /^[<>]/.test(operator) && (this.taint | operand.taint) & CLOCK ? DAY : 0;
    return symbol ? compose(operands, (left, right) => `(${left} ${symbol} ${right})`, day) : opaque(operands);
  }

  override merge(other: PyObject): PyObject | undefined {
    return other instanceof Column ? eitherColumn([this, other]) : undefined;
  }
}

const referenceSql = (parts: readonly string[]) =>
  parts.includes('*') ? hole() : parts.map((part) => (isKnown(part) ? quote(part) : part)).join('.');

const opaqueSql = (uses: Column['uses'], taint: Taint) =>
  `hash(${[stringLiteral(hole(taint)), ...uses.map(referenceSql)].join(', ')})`;

export const isOpaque = (sql: string): boolean => sql.startsWith("hash('");

/** An expression of these, which `spell` puts together. */
export const compose = (parts: readonly Column[], spell: (...sql: string[]) => string, taint: Taint = 0): Column =>
  new Column({
    sql: spell(...parts.map(({ sql }) => sql)),
    uses: parts.flatMap(({ uses }) => uses),
    taint: parts.reduce((all, part) => all | part.taint, taint),
    ties: [...new Set(parts.flatMap(({ ties }) => ties))],
  });

/** Some function of these, which has no spelling in SQL. */
export function opaque(parts: readonly Column[], taint: Taint = 0): Column {
  const whole = compose(parts, () => '', taint);
  return whole.with({ sql: opaqueSql(whole.uses, whole.taint) });
}

/** A sort key or a window that is made of these keys. */
export const ordering = (keys: readonly Column[]): Column =>
  opaque(keys).with({ sortsBy: keys.flatMap(({ sortsBy }) => sortsBy) });

function eitherColumn(columns: readonly Column[]): Column {
  const [first] = columns;
  const name = columns.every((one) => one.name === first?.name) ? first?.name : hole();
  const isSame = (one: Column) => one.sql === first?.sql && one.name === name && one.taint === first.taint;
  return first && columns.every(isSame)
    ? first
    : opaque(columns).with({ name, isNull: columns.some((one) => one.isNull) });
}

/** `col(name)`. */
export function reference(name: string): Column {
  const parts = partsOfName(name.toLowerCase());
  return new Column({
    sql: referenceSql(parts),
    uses: [parts],
    taint: taintIn(name),
    name: parts.at(-1),
    reference: parts.length === 1 ? 'plain' : 'qualified',
  });
}

/** An argument in whose place a string is a literal, as in `lit`. */
export function literalOf(py: Interpreter, value: Value): Column {
  if (value instanceof Column) return value;
  if (value === null) return new Column({ sql: 'NULL', isNull: true });
  if (typeof value === 'number' || typeof value === 'boolean') return new Column({ sql: String(value) });
  if (value instanceof OneOf) return eitherColumn(value.options.map((one) => literalOf(py, one)));
  if (value instanceof Sequence) return opaque(valuesIn(value.items()).map((one) => literalOf(py, one)));
  const held = objectsIn([value]).filter((one) => one instanceof Column);
  if (held.length > 0) return opaque(held, taintOf(value));
  const text = py.text(value);
  return new Column({ sql: stringLiteral(text), taint: taintIn(text) });
}

/** An argument in whose place a string names a column. A value of unknown shape may be any column. */
export function columnOf(py: Interpreter, value: Value): Column {
  if (typeof value === 'string') return reference(value);
  if (value instanceof Column || !(value instanceof PyObject)) return literalOf(py, value);
  if (value instanceof OneOf) return eitherColumn(value.options.map((one) => columnOf(py, one)));
  if (value instanceof Sequence) return opaque(valuesIn(value.items()).map((one) => columnOf(py, one)));
  const held = objectsIn([value]).filter((one) => one instanceof Column);
  return held.length > 0 ? opaque(held, taintOf(value)).with({ name: hole() }) : reference(py.text(value));
}

const PLAIN_NAME = /^\s*(?!current_|null\b|true\b|false\b)([a-z_]\w*\.)*([a-z_]\w*|\*)\s*$/i;

/** An argument in whose place a string is SQL, as in `expr`. */
export function expressionOf(py: Interpreter, value: Value): Column {
  if (value instanceof OneOf) return eitherColumn(value.options.map((one) => expressionOf(py, one)));
  const isText = typeof value === 'string' || (value instanceof Data && objectsIn([value]).length === 0);
  if (!isText) return columnOf(py, value);
  const text = py.text(value);
  if (PLAIN_NAME.test(text)) return reference(text);
  const { taint, columns, name, isNull, ties } = readExpression(py, text, plainRows(), { isOwners: true });
  const uses = columns.map((one) => [one]);
  // With its alias or a star, it could not be part of a longer expression. The line break ends any comment.
  const isWhole = name !== undefined || /^\s*([\w`]+\.)*\*/.test(text);
  return new Column({ sql: isWhole ? opaqueSql(uses, taint) : `(${text}\n)`, uses, taint, name, isNull, ties });
}
