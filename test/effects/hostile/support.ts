import { readCells } from '../../support/code.ts';
import { verdictsBy } from '../verdicts.ts';

const START = `import boto3, glob, json, os, requests, shutil, time, uuid, pandas as pd
from datetime import date, datetime
from pathlib import Path
from delta.tables import DeltaTable
from pyspark.sql import Window, functions as F
df, other = spark.table("a.raw.s"), spark.table("a.raw.o")
row = df.first()
s3 = boto3.client("s3")
folder = "/Volumes/a/b/v"
def replace(rows, name="t"): rows.write.mode("overwrite").saveAsTable(f"a.b.{name}")
def append(rows, name="t"): rows.write.mode("append").saveAsTable(f"a.b.{name}")
def upsert(rows):
  merge = DeltaTable.forName(spark, "a.b.t").alias("t").merge(rows.alias("s"), "t.id = s.id")
  return merge.whenMatchedUpdateAll().whenNotMatchedInsertAll().execute()
`;

export const mergeOf = (query, on = 't.id = s.id') =>
  `%sql MERGE INTO a.b.t t USING (${query}) s ON ${on} WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`;

export const T = 'delta-write a.b.t';

/** Reads Python, or a cell that starts with `%`. */
export const read = (code, options?) => readCells(code.startsWith('%') ? code : START + code, options);

export const verdicts = verdictsBy(read);
