import { hole, RANDOM, taintIn, TIED } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import type { Value } from '../../python/values.ts';
import { methods, property, type Library } from '../library.ts';
import { Column, COLUMN, columnOf, compose, literalOf, opaque, ordering } from './column.ts';
import { flatten, listed } from './handle.ts';

const WINDOW = 'pyspark.sql.Window';

const literals = (call: Call) => flatten(call.py, call.values).map((value) => literalOf(call.py, value));

/** Spelt in SQL, with the column first and then its arguments. */
const spelt = (spell: (...sql: string[]) => string) => (self: Column, call: Call) =>
  compose([self, ...literals(call)], spell);

export const when = ({ py, values: [condition = null, value = null] }: Call, before = 'CASE '): Column =>
  compose(
    [columnOf(py, condition), literalOf(py, value)],
    (test, result) => `${before}WHEN ${test} THEN ${result} END`,
  );

/** Adds a branch to a `CASE`, unless it has grown too long to be kept as one. */
const extended = (self: Column, branch: Column) =>
  self.sql.endsWith(' END')
    ? compose([self, branch], (start, end) => `${start.slice(0, -3)}${end.endsWith(' END') ? end : `ELSE ${end} END`}`)
    : opaque([self, branch]);

function cast(self: Column, call: Call): Column {
  const type = call.arg(0, 'dataType') ?? null;
  const name = call.py.text(type);
  const isPlain = /^[a-z]+(\(\d+(, ?\d+)?\))?$/i.test(name);
  const isTry = call.path.endsWith('try_cast');
  const result = isPlain ? compose([self], (sql) => `${isTry ? 'TRY_' : ''}CAST(${sql} AS ${name})`) : opaque([self]);
  return result.with({ name: self.name, isNull: self.isNull || isTry });
}

/** A window is kept as a Column that uses what it is partitioned and ordered by. */
function window(call: Call): Value {
  const parts = listed(call).map((value) => columnOf(call.py, value));
  const made = ordering(call.self instanceof Column ? [call.self, ...parts] : parts);
  // A frame that counts rows ends anywhere among those that tie.
  return call.path.endsWith('rowsBetween') ? made.with({ taint: made.taint | TIED, sortsBy: made.sortsBy }) : made;
}

export const COLUMNS: Library = {
  'pyspark.sql.column.Column': COLUMN,
  ...methods<Column>(COLUMN, {
    '{alias,name}'(self, call) {
      const name = call.args.length > 1 ? hole() : (call.text(0) ?? hole());
      return self.with({ name: name.toLowerCase(), taint: self.taint | taintIn(name) });
    },
    '{cast,astype,try_cast}': cast,
    isNull: spelt((sql) => `(${sql} IS NULL)`),
    isNotNull: spelt((sql) => `(${sql} IS NOT NULL)`),
    eqNullSafe: spelt((left, right = 'NULL') => `(${left} <=> ${right})`),
    between: spelt((sql, low = 'NULL', high = low) => `(${sql} BETWEEN ${low} AND ${high})`),
    like: spelt((sql, pattern = 'NULL') => `(${sql} LIKE ${pattern})`),
    isin(self, call) {
      const values = literals(call);
      const isWhole = call.values.every((value) => typeof value !== 'object' || isWholeList(call, value));
      return isWhole && values.length > 0 && call.moreArgs === undefined
        ? compose([self, ...values], (sql, ...all) => `(${sql} IN (${all.join(', ')}))`)
        : opaque([self, ...values]);
    },
    when: (self, call) => extended(self, when(call, '')),
    otherwise: (self, call) =>
      extended(
        self,
        compose(literals(call), (sql = 'NULL') => `(${sql})`),
      ),
    '{getField,getItem}': (self, call) => self.item(call.py, call.values[0] ?? null),
    transform: (self, call) => call.py.call(call.values[0] ?? null, { args: [self] }),
    over(self, call) {
      const parts = literals(call);
      // Ordered by a constant, rows come in any order.
      const isUnordered = self.uses.length === 0 && parts.every(({ uses }) => uses.length === 0);
      const ties = self.ties.map(() => parts.flatMap(({ sortsBy }) => sortsBy));
      return opaque([self, ...parts], isUnordered ? RANDOM : 0).with({ isNull: self.isNull, ties });
    },
    '{asc,desc}{,_nulls_first,_nulls_last}': (self) => ordering([self]),
    [`{outer, bitwiseAND, bitwiseOR, bitwiseXOR, contains, startswith, endswith, rlike, ilike, substr, isNaN,
      withField, dropFields}`]: (self, call) => opaque([self, ...literals(call)]),
  }),
  [`{${WINDOW},${COLUMN}}.{partitionBy,orderBy,rowsBetween,rangeBetween}`]: window,
  [`${WINDOW}.{unboundedPreceding,unboundedFollowing,currentRow}`]: property(() => 0),
  [WINDOW]: window,
  'pyspark.sql.{window.Window,window.WindowSpec,WindowSpec}': WINDOW,
};

const isWholeList = ({ py }: Call, value: Value) => value === null || py.items(value).rest === undefined;
