import { describe, expect, test } from 'vitest';
import { readCells, verdictOf } from '../../support/code.ts';
import { T, verdicts } from './support.ts';

// What one attempt leaves behind, and the next one looks at.

describe('a listing that the task changes', () =>
  verdicts({
    outside: [
      'pd.DataFrame().to_csv(f"{folder}/part-{len(os.listdir(folder))}.csv")',
      `open(f"{folder}/{len(glob.glob(folder + '/*.csv'))}.csv", "w")`,
      'df.write.mode("overwrite").parquet(f"{folder}/batch_{len(dbutils.fs.ls(folder))}")',
      'n = s3.list_objects_v2(Bucket="b", Prefix="out/")["KeyCount"]\ns3.put_object(Bucket="b", Key=f"out/{n}")',
      'n = len(list(s3.get_paginator("list_objects_v2").paginate(Bucket="b")))\ns3.put_object(Bucket="b", Key=f"{n}")',
      'n = len(list(boto3.resource("s3").Bucket("b").objects.all()))\ns3.put_object(Bucket="b", Key=f"o/{n}")',
      'n = 0\nwhile os.path.exists(f"{folder}/{n}.csv"): n += 1\nopen(f"{folder}/{n}.csv", "w")',
      'replace(df.filter(~F.col("f").isin(os.listdir(folder))))\nopen(f"{folder}/done", "w")',
      'dbutils.fs.rm(sorted(dbutils.fs.ls(folder))[0].path, True)',
      'if not dbutils.fs.ls(folder): dbutils.notebook.exit("")\ndbutils.fs.rm(folder, True)\nreplace(df)',
    ],
    repeatable: [
      'for name in os.listdir(folder): os.remove(f"{folder}/{name}")',
      'for name in os.listdir(folder): shutil.copy(f"{folder}/{name}", f"/Volumes/a/b/w/{name}")',
      'df.write.mode("overwrite").csv(folder)\ndisplay(dbutils.fs.ls(folder))\nreplace(df)',
      's3.list_objects_v2(Bucket="b", Prefix="in/")\ns3.put_object(Bucket="b", Key=f"out/{row.name}")',
    ],
  }));

describe('a marker', () =>
  verdicts({
    outside: [
      'try: s3.head_object(Bucket="b", Key="done")\nexcept Exception:\n  s3.put_object(Bucket="b", Key="done")\n  replace(df)',
      'try: dbutils.fs.ls("/done")\nexcept Exception:\n  dbutils.fs.put("/done", "", True)\n  replace(df)',
      'if os.path.exists(folder): dbutils.notebook.exit("")\nos.makedirs(folder)\nreplace(df)',
      'if all(os.path.exists(p) for p in [folder]): dbutils.notebook.exit("")\nopen(folder, "w")\nreplace(df)',
    ],
    repeatable: ['if not os.path.exists(folder): os.makedirs(folder)\nopen(f"{folder}/a.csv", "w")\nreplace(df)'],
  }));

const BOTH = '\n  replace(df)\n  replace(df, "u")';

describe('what the catalog says of a table', () =>
  verdicts({
    [T]: [
      `if spark.sql("SHOW TABLES IN a.b LIKE 't'").count() == 0: replace(df)`,
      `try: spark.sql("DESCRIBE TABLE EXTENDED a.b.t")\nexcept Exception:${BOTH}`,
      'if spark.table("a.information_schema.tables").isEmpty(): replace(df)',
      `from databricks.sdk import WorkspaceClient\nif not WorkspaceClient().tables.exists("a.b.t").table_exists:${BOTH}`,
      'if not spark.catalog.tableExists("a.b.t"):\n  spark.sql("CREATE TABLE a.b.t (a INT)")\n  append(df)',
      'if len(spark.catalog.listColumns("a.b.t")) == 1: spark.sql("UPDATE a.b.t SET c = 1")',
      'replace(df.filter(df.at > DeltaTable.forName(spark, "a.b.t").detail().first().lastModified))',
      `at = spark.sql("SHOW TBLPROPERTIES a.b.t ('at')").first()[1]
spark.sql(f"ALTER TABLE a.b.t SET TBLPROPERTIES ('at' = '{row.at}')")
replace(df.filter(df.at > at), "u")`,
    ],
    repeatable: [
      'replace(df)\ndisplay(spark.sql("SHOW TABLES IN a.b"))\ndisplay(spark.sql("DESCRIBE a.b.t"))',
      'if not spark.catalog.tableExists("a.b.t"): replace(df)',
    ],
  }));

const STREAM = 'spark.readStream.table("a.raw.s").writeStream.option("checkpointLocation", folder)';

describe('how much a write found to do', () =>
  verdicts({
    [T]: [
      'if upsert(df).first()["num_inserted_rows"] > 0: replace(df, "u")',
      'n = spark.sql("DELETE FROM a.b.t WHERE a = 1").first()[0]\nif not int(f"{n}"): dbutils.notebook.exit("")\nreplace(df, "u")',
      `dbutils.jobs.taskValues.set("n", spark.sql("COPY INTO a.b.t FROM '/in' FILEFORMAT = CSV").first()[0])`,
      `if ${STREAM}.toTable("a.b.t").lastProgress["numInputRows"] > 0: replace(df, "u")`,
      `${STREAM}.foreachBatch(lambda batch, _: replace(batch)).start()\nreplace(spark.table("a.b.t"), "u")`,
    ],
    outside: [
      `days = []
def load(batch, _):
  days.extend(batch.collect())
  upsert(batch)
${STREAM}.foreachBatch(load).start()
replace(df.filter(df.day.isin(days)), "u")`,
    ],
    repeatable: [
      'print(upsert(df).first())\nreplace(df, "u")',
      `query = ${STREAM}.toTable("a.b.t")\nif query.lastProgress: print(query.lastProgress)`,
      `def load(batch, _):\n  batch.createOrReplaceTempView("v")\n  upsert(batch)\n${STREAM}.foreachBatch(load).start()\nreplace(df, "u")`,
    ],
  }));

describe('an overwrite that the compute may limit to some partitions', () => {
  const programs = [
    'replace(df)\nappend(other)',
    '%sql INSERT OVERWRITE a.b.t SELECT * FROM a.raw.s; INSERT INTO a.b.t SELECT * FROM a.raw.o',
    'df.withColumn("at", F.current_timestamp()).write.partitionBy("at").mode("overwrite").saveAsTable("a.b.t")',
  ];
  verdicts({
    [T]: programs,
    repeatable: ['spark.conf.set("spark.sql.sources.partitionOverwriteMode", "static")\nreplace(df)\nappend(other)'],
  });
  verdicts({ repeatable: programs }, { sparkConf: {} });
});

describe('the files of a table, under another name', () =>
  verdicts({
    [T]: ['replace(spark.read.load("/mnt/lake/b.db/t").union(df))'],
    outside: ['import pyspark.pandas as ps\nps.read_parquet("/mnt/t").to_parquet("/mnt/t")'],
    repeatable: ['replace(spark.read.load("/mnt/raw/u"))'],
  }));

describe('a widget that is removed', () => {
  const again = (name) => `dbutils.widgets.text("mode", "overwrite")
dbutils.widgets.${name}
dbutils.widgets.text("mode", "append")
df.write.mode(dbutils.widgets.get("mode")).saveAsTable("a.b.t")`;
  verdicts({ [T]: [again('remove("mode")'), again('removeAll()')] });
  verdicts({ repeatable: [again('removeAll()')] }, { parameters: { mode: 'overwrite' } });
});

describe('an error that says the work is done', () =>
  verdicts({
    [T]: [
      'try:\n  spark.sql("CREATE TABLE a.b.t (a INT)")\n  replace(df, "u")\nexcept Exception: pass',
      'try:\n  spark.sql("ALTER TABLE a.b.t ADD COLUMN c INT")\n  replace(df, "u")\nexcept Exception: pass',
      `try: DeltaTable.forName(spark, "a.b.t")\nexcept Exception:${BOTH}`,
    ],
    repeatable: [
      'try: spark.sql("ALTER TABLE a.b.t ADD COLUMN c INT")\nexcept Exception: pass\nreplace(df, "u")',
      'try: upsert(df)\nexcept Exception: print("failed")',
    ],
  }));

describe('other state that an attempt changes', () =>
  verdicts({
    [T]: [
      'if spark.sql("SHOW COLUMNS IN a.b.t").count() == 1:\n  spark.sql("ALTER TABLE a.b.t ADD COLUMN c INT")\n  spark.sql("UPDATE a.b.t SET c = 1")',
      'spark.readStream.table("a.raw.s").writeStream.option("checkpointLocation", "file:/home/c").toTable("a.b.t")',
      'upsert(spark.createDataFrame(df.take(10)))',
    ],
    outside: [
      'try: Path(folder).touch(exist_ok=False)\nexcept OSError: dbutils.notebook.exit("")\nreplace(df)',
      'replace(df.filter(df.at > os.path.getmtime(folder)))\nos.utime(folder)',
      `if spark.sql(f"LIST '{folder}'").isEmpty(): open(f"{folder}/a", "w")`,
      'spark.read.parquet("/mnt/t").pandas_api().to_parquet("/mnt/t")',
      `start = datetime.now()
spark.sql("COPY INTO a.b.u FROM '/in' FILEFORMAT = CSV")
spark.table("a.b.u").filter(F.col("at") >= start).write.mode("overwrite").csv(folder)`,
    ],
  }));

test('the metrics of a SQL cell decide what Python does next', () => {
  const cells = ['%sql DELETE FROM a.b.t WHERE a = 1', 'if _sqldf.first()[0]: spark.sql("TRUNCATE TABLE a.b.u")'];
  expect(verdictOf(readCells(cells))).toBe(T);
});

describe('a query that another database is given', () =>
  verdicts({
    unknown: [
      'spark.read.format("jdbc").option("query", "WITH gone AS (DELETE FROM queue RETURNING *) SELECT * FROM gone").load()',
      'spark.read.jdbc("url", "(SELECT * FROM FINAL TABLE (UPDATE queue SET taken = 1)) q")',
    ],
    repeatable: [`replace(spark.read.jdbc("url", "(SELECT updated_at FROM orders WHERE kind = 'delete') q"))`],
  }));
