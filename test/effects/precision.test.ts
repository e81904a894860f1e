import { expect, test } from 'vitest';
import { readCells, verdictOf } from '../support/code.ts';

const doesOf = (cells, options?) => readCells(cells, options).effects.map(({ does }) => does);

test('what follows from an unknown call is one effect for each line', () => {
  const cells = ['import acme\nclient = acme.connect().session()', 'client.query("x")["rows"].first().save()'];
  expect(readCells(cells).effects).toMatchObject([
    { does: 'calls acme.connect, which is not known', module: 'acme', reachedFrom: 1 },
    { does: 'uses the result of acme.connect, which is not known', module: 'acme', reachedFrom: 2 },
  ]);
});

test('to vouch for an unknown call says nothing of what is done with its result', () => {
  const { effects } = readCells('import acme\nclient = acme.connect()  # tuckpoint: repeatable\nclient.send()');
  expect(effects.filter(({ vouched }) => !vouched)).toMatchObject([{ kind: 'unknown', at: { line: 3 } }]);
});

test.each([
  [`['a', "b"]`, 'delta-write main.default.a main.default.b'],
  [`('a',)`, 'delta-write main.default.a'],
  [`[launch()]`, 'unknown'],
  [`['a'] + other`, 'unknown'],
  [`[f"{launch()}"]`, 'unknown'],
])('eval of the parameter %s is %s', (names, verdict) => {
  const code =
    'for name in eval(dbutils.widgets.get("names")):\n  spark.range(1).write.mode("append").saveAsTable(name)';
  expect(verdictOf(readCells(code, { parameters: { names } }))).toBe(verdict);
});

test('a built-in is not taken for a name from a star import', () => {
  expect(doesOf('from pyspark.sql.functions import *\nexec("x = 1")')).toEqual(['calls exec, which is not known']);
});

test.each([
  ['str(now)[:10]', 'repeatable'],
  ['now.isoformat()[0:7]', 'repeatable'],
  ['now.strftime("%Y-%m-%dT%H")[:10]', 'repeatable'],
  ['str(now)[:13]', 'outside'],
  ['str(now)[10:]', 'outside'],
  ['str(now)[:-7]', 'outside'],
  ['now.strftime("%H:%M:%S %Y-%m-%d")[:10]', 'outside'],
])('to write a file named by %s is %s', (name, verdict) => {
  const reading = readCells(
    `import datetime\nnow = datetime.datetime.now()\nopen("/Volumes/a/" + ${name}, "w").write("x")`,
  );
  expect(verdictOf(reading)).toBe(verdict);
  expect(reading.clock !== undefined || verdict === 'outside').toBe(true);
});

test.each([
  ['"/Volumes/a/rates.xlsx"', 'f"{some}/out.csv"', 'repeatable'],
  ['"/Volumes/a/rates.xlsx"', 'f"{some}/{other}.xlsx"', 'outside'],
  ['"/Volumes/a/rates.parquet"', 'f"{some}/part.csv"', 'outside'],
  ['f"/Volumes/a/{day}/in/x.csv"', 'f"/Volumes/a/{month}/out/x.csv"', 'repeatable'],
  ['f"/Volumes/a/{day}.csv"', '"/Volumes/a/out/x.csv"', 'repeatable'],
  ['f"/Volumes/a/{day}/in/x.csv"', 'f"/Volumes/a/{month}/in/x.csv"', 'outside'],
  ['f"/Volumes/a/{some}.csv"', '"/Volumes/a/out/x.csv"', 'outside'],
  ['f"/Volumes/a/{day}"', '"/Volumes/a/out/x.csv"', 'outside'],
  ['f"{day}/x.csv"', '"/Volumes/a/out/x.csv"', 'outside'],
])('to read %s and then write %s is %s', (source, target, verdict) => {
  const names = `import datetime
some, other = spark.table("places").first()
day, month = str(datetime.date.today()), datetime.date.today().strftime("%Y-%m")`;
  expect(verdictOf(readCells([names, `text = open(${source}).read()\nopen(${target}, "w").write(text)`]))).toBe(
    verdict,
  );
});

test.each([
  [
    'a closure',
    'def make():\n  name = "a"\n  if unsure:\n    name = "b"\n    return lambda: name\n  return lambda: name\nname = make()()',
  ],
  [
    'a generator',
    'def make():\n  name = "a"\n  if unsure:\n    name = "b"\n    return (name for _ in [1])\n  return (name for _ in [1])\nname = list(make())[0]',
  ],
])('the variables of a finished call live on in %s', (_, code) => {
  const cells = ['unsure = spark.table("s").first()[0]', code, 'spark.range(1).write.mode("append").saveAsTable(name)'];
  expect(verdictOf(readCells(cells))).toBe('delta-write main.default.a main.default.b');
});

const PICK = 'recent = spark.table("s").where("at > current_timestamp() - INTERVAL 1 HOUR")';
const DROP = 'spark.sql("DROP TABLE IF EXISTS old")';

test.each([
  [[DROP, PICK], 'repeatable'],
  [[DROP, PICK, 'recent.write.mode("append").saveAsTable("old")'], 'delta-write main.default.old'],
  [[PICK, 'if recent.isEmpty():\n  spark.sql("DROP TABLE IF EXISTS old")'], 'delta-write main.default.old'],
  [
    ['for _ in spark.table("u").collect():\n  spark.sql("DROP TABLE IF EXISTS old")\n  ' + PICK],
    'delta-write main.default.old',
  ],
])('rows picked by the time put only later drops in doubt: %j', (cells, verdict) => {
  expect(verdictOf(readCells(cells))).toBe(verdict);
});

test("to print a DataFrame through the JVM's own is no effect, and its other methods are unknown", () => {
  const verdictOfJvm = (call) => verdictOf(readCells(`print(spark.range(1)._jdf.${call})`));
  expect(['schema().treeString()', 'showString(9, 20, False)', 'write()'].map(verdictOfJvm)).toEqual([
    'none',
    'none',
    'unknown',
  ]);
});
