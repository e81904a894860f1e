import { expect, test } from 'vitest';
import { readCells, verdictOf } from '../../support/code.ts';

const MERGE = 'MERGE INTO main.a.t t USING keyed s ON t.k = s.k WHEN NOT MATCHED THEN INSERT *';
const inSql = (name) => `spark.sql("SELECT ${name}(a) AS k FROM main.a.s")`;
const inPython = (name) => `spark.table("main.a.s").select(F.${name}("a").alias("k"))`;

test.for([
  ['max', 'repeatable'],
  ...['any_value', 'first', 'last_value', 'collect_list', 'collect_set', 'listagg', 'aes_encrypt'].map((name) => [
    name,
    'delta-write main.a.t',
  ]),
])('a merge on a key from %s is %s, in SQL and in Python', ([name, expected]) => {
  const verdicts = [inSql, inPython].map((keyed) =>
    verdictOf(
      readCells(
        `from pyspark.sql import functions as F\n${keyed(name)}.createOrReplaceTempView("keyed")\nspark.sql("${MERGE}")`,
      ),
    ),
  );
  expect(verdicts).toEqual([expected, expected]);
});
