import { expect, test } from 'vitest';
import { read } from './hostile/support.ts';

const RECENT = 'spark.table("a.b.t").where("at > current_timestamp() - INTERVAL 1 HOUR")';
const STAMPED = 'rows = [{"id": r["id"], "at": datetime.now()} for r in requests.get("https://api").json()]\n';

test.each([
  [`append(df)\ndisplay(${RECENT})`],
  [`append(df)\nassert ${RECENT}.count() > 0`],
  ['append(df)\nprint(spark.sql("SELECT count(*) FROM a.b.t WHERE day = current_date()").first())'],
  [`${STAMPED}if rows: append(spark.createDataFrame(rows))`],
])('takes no window from the clock: %s', (code) => {
  const { clock, timeOfDay, effects } = read(code);
  expect([clock, timeOfDay, effects.map(({ table }) => table)]).toEqual([undefined, undefined, ['a.b.t']]);
});

test.each([
  [`append(${RECENT})`],
  [`display(${RECENT})`],
  [`append(df)\nrecent = ${RECENT}\nreplace(recent, "u")`],
  [`append(df)\nif ${RECENT}.isEmpty(): requests.post("https://api")`],
  [`append(df)\ndbutils.jobs.taskValues.set("rows", ${RECENT}.count())`],
  [`while True:\n  append(df)\n  df = ${RECENT}\n  if df.isEmpty(): break`],
  [`append(df)\nrecent = ${RECENT}\nimport acme\nacme.load(recent)`],
  [`import dlt\n@dlt.table\ndef recent(): return ${RECENT}`],
  ['hours = list(pd.date_range("2026-01-01", datetime.now(), freq="h"))\nif hours: append(df)'],
])('takes a window from the time of day: %s', (code) => {
  const { clock, timeOfDay } = read(code);
  expect(timeOfDay).toBeDefined();
  expect(clock).toBeDefined();
});
