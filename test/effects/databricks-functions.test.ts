import { expect, test } from 'vitest';
import { readCells, verdictOf } from '../support/code.ts';

const START = `from delta.tables import DeltaTable
from pyspark.databricks.sql import functions as dbf
from pyspark.databricks.sql.functions import *
df = spark.table("prod.raw.orders")`;
const MERGES = `(DeltaTable.forName(spark, "prod.sales.orders").alias("t")
  .merge(keyed.alias("s"), "t.id = s.id").whenNotMatchedInsertAll().execute())`;

test.each([
  ['dbf.h3_longlatash3("lon", "lat", 9)', 'repeatable'],
  ['dbf.st_astext(dbf.col("place"))', 'repeatable'],
  ['h3_toparent(st_x("place"), 5)', 'repeatable'],
  ['dbf.upper("name")', 'repeatable'],
  ['dbf.ai_query("model", "name")', 'delta-write prod.sales.orders'],
  ['dbf.ai_parse_document("content")', 'delta-write prod.sales.orders'],
  ['dbf.uuid()', 'delta-write prod.sales.orders'],
  ['dbf.current_timestamp()', 'delta-write prod.sales.orders'],
  ['dbf.ai_parse_document("content", {"imageOutputPath": "/Volumes/a/b/c"})', 'outside'],
  ['dbf.http_request("partner", "POST", "/invoices")', 'unknown'],
])('a merge on the key %s is %s', (key, verdict) => {
  expect(verdictOf(readCells([START, `keyed = df.withColumn("id", ${key})`, MERGES]))).toBe(verdict);
});
