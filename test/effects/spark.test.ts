import { describe, expect, test } from 'vitest';
import { readCells } from '../support/code.ts';
import { verdictsBy } from './verdicts.ts';

const START = `import requests, uuid
from datetime import date, datetime
from functools import reduce
from pyspark.sql import DataFrame, Row, SparkSession, Window, functions as F
from delta.tables import DeltaTable
df = spark.table("a.raw.s")
unsure = df.first()
`;
const read = (code, options) => readCells(START + code, options);
const T = 'delta-write a.b.t';
const verdicts = verdictsBy(read);

const OVERWRITE = '.write.mode("overwrite").saveAsTable("a.b.t")';
const APPEND = '.write.mode("append").saveAsTable("a.b.t")';
const POST = 'requests.post("https://example.com")';

describe('batch writers', () =>
  verdicts([
    [`df${OVERWRITE}`, 'repeatable'],
    [`df${APPEND}`, T],
    ['df.write.saveAsTable("`A`.b.T", mode="OverWrite")', 'repeatable'],
    ['df.write.saveAsTable("a.b.t", "delta", "append")', T],
    ['df.write.saveAsTable("a.b.t")', T],
    ['df.write.mode("ignore").saveAsTable("a.b.t")', 'repeatable'],
    ['df.write.mode("ignore").parquet("/mnt/t")', 'outside'],
    ['w = df.write.mode("overwrite")\nw.mode("append")\nw.saveAsTable("a.b.t")', T],
    ['w = df.write.mode("overwrite")\nif unsure: w.mode("append")\nw.saveAsTable("a.b.t")', T],
    ['df.write.mode("append")\ndf.write.mode("overwrite").saveAsTable("a.b.t")', 'repeatable'],
    ['df.write.mode("overwrite").saveAsTable("a.b.t", mode="append")', T],
    ['df.write.mode(unsure.mode).saveAsTable("a.b.t")', T],
    ['df.write.mode("overwrite").saveAsTable("a.b.t", **unsure.asDict())', T],
    ['df.write.mode("overwrite").options(**unsure.asDict()).saveAsTable("a.b.t")', T],
    ['df.write.mode("overwrite").options(**{"mergeSchema": True}).saveAsTable("a.b.t")', 'repeatable'],
    ['df.write.mode("append").saveAsTable(unsure.name)', 'unknown'],
    ['df.write.insertInto("a.b.t")', T],
    ['df.write.insertInto("a.b.t", overwrite=True)', 'repeatable'],
    ['df.write.mode("overwrite").insertInto("a.b.t", False)', T],
    ['df.write.mode("append").save("/mnt/t")', 'delta-write delta.`dbfs:/mnt/t`'],
    ['df.write.mode("append").option("PATH", "s3a://b/t").save()', 'delta-write delta.`s3://b/t`'],
    ['df.write.mode("append").parquet("/mnt/t")', 'outside'],
    ['df.write.csv("/mnt/t", "overwrite", header=True)', 'repeatable'],
    ['df.write.mode("overwrite").json(f"/mnt/{uuid.uuid4()}")', 'outside'],
    ['df.write.format("parquet").mode("append").saveAsTable("a.b.t")', 'outside'],
    ['df.write.format("noop").mode("append").save()', 'none'],
    ['df.write.format("snowflake").mode("overwrite").save()', 'outside'],
    ['df.write.format(unsure.format).mode("overwrite").save("/mnt/t")', 'unknown'],
    ['df.write.jdbc("url", "t", mode="overwrite")', 'outside'],
    ['df.writeTo("a.b.t").using("delta").createOrReplace()', 'repeatable'],
    ['df.writeTo("a.b.t").append()', T],
    ['df.writeTo("a.b.t").overwritePartitions()', 'repeatable'],
    [`spark.catalog.setCurrentCatalog("a")\nspark.catalog.setCurrentDatabase("b")\ndf.write.insertInto("t")`, T],
    ['df.write.somethingNew()', 'unknown'],
    ['df.somethingNew()', 'unknown'],
    ['spark._jvm.com.acme.Loader.run()', 'unknown'],
  ]));

describe('a target that the task also reads', () =>
  verdicts([
    [`spark.read.table("a.b.t")${OVERWRITE}`, T],
    [`spark.table("a.b.t").createOrReplaceTempView("v")\nspark.table("V")${OVERWRITE}`, T],
    [`DeltaTable.forName(spark, "a.b.t").toDF()${OVERWRITE}`, T],
    [`df.sparkSession.table(unsure.name)${OVERWRITE}`, T],
    [`df${OVERWRITE}\nspark.table("a.b.t").show()`, 'repeatable'],
    [`df${OVERWRITE}\nspark.read.option("readChangeFeed", True).table("a.b.t").show()`, T],
    ['spark.read.csv(["/mnt/a", "/mnt/t/x.csv"]).write.mode("overwrite").csv("dbfs:/mnt/t/")', 'outside'],
    ['spark.table("delta.`/mnt/t`").write.mode("overwrite").save("/mnt/t")', 'delta-write delta.`dbfs:/mnt/t`'],
    [
      'spark.read.load("/mnt/t").write.mode("overwrite").option("path", "/mnt/t").saveAsTable("a.b.t")',
      'delta-write delta.`dbfs:/mnt/t`',
    ],
  ]));

const DYNAMIC = 'spark.conf.set("spark.sql.sources.partitionOverwriteMode", "DYNAMIC")\n';
const DELETE_DAY = `DeltaTable.forName(spark, "a.b.t").delete("day = '2024-01-02'")\n`;
const window = (condition) => `df.write.mode("overwrite").option("replacewhere", ${condition}).saveAsTable("a.b.t")`;

describe('windows', () =>
  verdicts([
    [window(`"day = '2024-01-02'"`), 'repeatable'],
    [window(`f"ts > '{datetime.now()}'"`), T],
    [window('unsure.condition'), T],
    [`${window(`"day = '2024-01-02'"`)}\ndf${APPEND}`, T],
    ['df.writeTo("a.b.t").overwrite(F.col("day") == "2024-01-02")', 'repeatable'],
    ['df.writeTo("a.b.t").overwrite(F.col("ts") > F.current_timestamp())', T],
    [`df${OVERWRITE}\ndf${APPEND}`, 'repeatable', { sparkConf: {} }],
    [`${DYNAMIC}df${OVERWRITE}`, 'repeatable'],
    [`${DYNAMIC}df${OVERWRITE}\ndf${APPEND}`, T],
    [
      `df${OVERWRITE}\ndf${APPEND} # set on the cluster`,
      T,
      { sparkConf: { 'spark.sql.sources.partitionOverwriteMode': 'dynamic' } },
    ],
    [`${DYNAMIC}df.withColumn("p", F.rand()).write.partitionBy("p").mode("overwrite").saveAsTable("a.b.t")`, T],
    [
      `${DYNAMIC}df.withColumn("p", F.rand()).write.partitionBy("d").mode("overwrite").saveAsTable("a.b.t")`,
      'repeatable',
    ],
    [`${DELETE_DAY}df${APPEND}`, T],
    [
      `${DELETE_DAY}spark.createDataFrame([(1, "2024-01-02"), (2, "2024-01-02")], "id int, day date")${APPEND}`,
      'repeatable',
    ],
    [`${DELETE_DAY}spark.createDataFrame([{"day": "2024-01-02"}, {"day": "2024-01-03"}])${APPEND}`, T],
    [`${DELETE_DAY}df.where(df.day == "2024-01-02")${APPEND}`, 'repeatable'],
    [`${DELETE_DAY}df.where("day = '2024-01-02'").select("id", "day")${APPEND}`, 'repeatable'],
    [`${DELETE_DAY}df.withColumn("day", F.lit("2024-01-02"))${APPEND}`, 'repeatable'],
    [`${DELETE_DAY}df.where("day = '2024-01-03'")${APPEND}`, T],
    [`${DELETE_DAY}df.where("day = '2024-01-02'").select("id")${APPEND}`, T],
    [`${DELETE_DAY}df.where("day = '2024-01-02'").withColumn("day", F.date_add("day", 1))${APPEND}`, T],
    [`${DELETE_DAY}df.where("day = '2024-01-02'").union(df)${APPEND}`, T],
    [`${DELETE_DAY}df.where("day = '2024-01-02'").join(df, "id", "full")${APPEND}`, T],
    [`${DELETE_DAY}df.where("day = '2024-01-02'").rollup("day").count()${APPEND}`, T],
  ]));

const transaction = (options) => `df.write.mode("append").options(${options}).saveAsTable("a.b.t")`;

describe('transactions', () => {
  verdicts([
    [transaction('txnAppId="load", txnVersion=3'), 'repeatable'],
    [transaction('txnAppId="load"'), T],
    [transaction('txnAppId="load", txnVersion=int(datetime.now().timestamp())'), T],
    [transaction('txnAppId=str(uuid.uuid4()), txnVersion=3'), T],
    [
      'w = df.write.mode("append").option("txnVersion", 1)\nif unsure: w.option("txnAppId", "x")\nw.saveAsTable("a.b.t")',
      T,
    ],
  ]);

  test('one that is set in conf is progress, so it is never rolled back', () => {
    const set = (name, value) => `spark.conf.set("spark.databricks.delta.write.${name}", "${value}")\n`;
    const { effects } = read(`${set('txnAppId', 'x')}${set('txnVersion', '1')}df${APPEND}`);
    expect(effects).toMatchObject([{ progress: 'txnAppId', operation: 'append' }]);
  });
});

const UPSERT = '.whenMatchedUpdateAll().whenNotMatchedInsertAll()';
const merge = (source, clauses = UPSERT, on = '"t.id = s.id"') =>
  `DeltaTable.forName(spark, "a.b.t").alias("t").merge(${source}.alias("s"), ${on})${clauses}.execute()`;
const FRESH = 'df.withColumn("key", F.expr("uuid()"))';

describe('merges', () =>
  verdicts([
    [merge('df'), 'repeatable'],
    [merge('df', '.whenNotMatchedInsertAll().whenMatchedUpdateAll()'), 'repeatable'],
    [merge('df', UPSERT, '(F.col("t.id") == F.col("s.id")) & F.col("t.k").eqNullSafe(F.col("s.k"))'), 'repeatable'],
    [merge('df', UPSERT, '"1 = 0"'), T],
    [merge('df', UPSERT, 'unsure.condition'), T],
    [merge('df', '.whenMatchedUpdate(set={"n": "s.n", "at": F.current_timestamp()})'), 'repeatable'],
    [merge('df', '.whenMatchedUpdate(set={"n": "t.n + s.n"})'), T],
    [merge('df', '.whenMatchedUpdate(set={"n": F.coalesce("t.n", F.lit(0)) + 1})'), T],
    [merge('df', '.whenMatchedUpdate(set={"n": F.array_append("t.n", F.col("s.n"))})'), T],
    [merge('df', '.whenMatchedUpdate(set=unsure.asDict())'), T],
    [merge('df.withColumn("at", F.current_timestamp())'), 'repeatable'],
    [merge('df.withColumn("id", F.monotonically_increasing_id())'), T],
    [merge(FRESH), 'repeatable'],
    [merge('df.withColumn("x", F.lit(None))'), 'repeatable'],
    [merge('df.withColumn("id", F.lit(None).cast("int")).select("id", "x")'), T],
    [merge('df.withColumn("id", F.lit(None)).withColumn("id", F.col("x"))'), 'repeatable'],
    [merge('df.unionByName(df.selectExpr("NULL AS key", "x").withColumnRenamed("key", "id"))'), T],
    [merge('spark.sql("SELECT NULL AS id, x FROM a.raw.s")'), T],
    [merge(`${FRESH}.withColumnRenamed("key", "id")`), T],
    [merge(`${FRESH}.select(F.md5("key").alias("id"))`), T],
    [merge(`${FRESH}.selectExpr("*", "upper(key) as ID")`), T],
    [merge(`${FRESH}.toDF("x", "id")`), T],
    [merge(`df.union(${FRESH})`), T],
    [merge(`df.join(${FRESH}.select("x", F.col("key").alias("id")), "x")`), T],
    [merge('df.withColumn("id", F.rand()).withColumn("id", F.col("x"))'), 'repeatable'],
    [merge('df.withColumn("id", F.row_number().over(Window.orderBy(F.rand())))'), T],
    [merge('df.withColumn("id", F.udf(lambda: str(uuid.uuid4()))())'), T],
    [merge('df.withColumn("id", F.udf(lambda x: x.strip())("x"))'), 'repeatable'],
    [merge('df.limit(10)'), T],
    [merge('df.orderBy("id").limit(10)'), 'repeatable'],
    [merge('df.sample(0.1)'), T],
    [merge('df.where(F.col("ts") > F.current_timestamp())'), T],
    [merge('spark.createDataFrame([(1, datetime.now())], "id int, at timestamp")'), 'repeatable'],
    [merge('spark.createDataFrame([(1, datetime.now())], ["x", "id"])'), T],
    [merge('spark.createDataFrame([Row(id=1, at=datetime.now())])'), 'repeatable'],
    [merge('spark.createDataFrame([{"id": str(uuid.uuid4())}])'), T],
    [
      `df.withColumn("id", F.rand()).write.mode("overwrite").saveAsTable("a.b.u")\n${merge('spark.table("a.b.u")')}`,
      `${T} a.b.u`,
    ],
    ['df.alias("s").mergeInto("a.b.t", F.expr("t.id = s.id")).whenMatched().updateAll().merge()', 'repeatable'],
    [
      'df.alias("s").mergeInto("a.b.t", F.expr("t.id = s.id")).whenMatched().update({"n": F.col("t.n") + 1}).merge()',
      T,
    ],
  ]));

const delta = (call) => `DeltaTable.forName(spark, "a.b.t").${call}`;

const BOTH = `df${OVERWRITE}\ndf.write.mode("overwrite").saveAsTable("a.b.u")`;

describe('Delta tables', () =>
  verdicts([
    [`if "t" not in [one.name for one in spark.catalog.listTables("a.b")]: df${OVERWRITE}`, T],
    [`if not spark.catalog.databaseExists("a.b"): df${OVERWRITE}`, T],
    [`if all(spark.catalog.tableExists(t) for t in ["a.b.t"]): dbutils.notebook.exit("")\n${BOTH}`, T],
    [`done = True if spark.catalog.tableExists("a.b.t") else False\nif done: dbutils.notebook.exit("")\n${BOTH}`, T],
    [`if spark.catalog.tableExists("a.b.t"): spark.sql("DROP TABLE a.b.t")\n${BOTH}`, 'repeatable'],
    [delta('update("id = 1", {"state": F.lit("done")})'), 'repeatable'],
    [delta('update(set={"n": "n + 1"})'), T],
    [delta('restoreToVersion(3)'), T],
    [delta('vacuum()'), 'repeatable'],
    [delta('optimize().where("d = 1").executeZOrderBy("id")'), 'repeatable'],
    [delta('clone("a.b.u", replace=True)'), 'repeatable'],
    [`${delta('delete()')}\ndf${APPEND}`, 'repeatable'],
    [`df${OVERWRITE}\n${delta('history(1)')}`, T],
    [`DeltaTable.createIfNotExists(spark).tableName("a.b.t").addColumn("id", "INT").execute()\ndf${APPEND}`, T],
    [
      `DeltaTable.createOrReplace(spark).tableName("a.b.t").addColumn("id", "INT").execute()\ndf${APPEND}`,
      'repeatable',
    ],
    [`if spark.catalog.tableExists("a.b.t"): ${merge('df')}\nelse: df.write.saveAsTable("a.b.t")`, 'repeatable'],
    ['if DeltaTable.isDeltaTable(spark, "/mnt/t") == False: df.write.save("/mnt/t")', 'repeatable'],
    [
      `if not spark.catalog.tableExists("a.b.t"):\n  df${OVERWRITE}\n  df.write.mode("overwrite").saveAsTable("a.b.u")`,
      T,
    ],
    [
      `if spark.catalog.tableExists("a.b.t") and unsure: dbutils.notebook.exit("")\ndf${OVERWRITE}\ndf.write.mode("overwrite").saveAsTable("a.b.u")`,
      T,
    ],
  ]));

const STREAM = 'spark.readStream.table("a.raw.s").writeStream';
const KEPT = `${STREAM}.option("checkpointLocation", "/Volumes/a/b/c")`;
const batches = (body, writer = KEPT) => `def each(batch, number):\n  ${body}\n${writer}.foreachBatch(each).start()`;
const ROOT = 'spark.conf.set("spark.sql.streaming.checkpointLocation", "/mnt/c")\n';
const ONCE = 'batch.write.mode("append").option("txnAppId", "x").option("txnVersion", number).saveAsTable("a.b.t")';

describe('streams', () =>
  verdicts([
    [`${KEPT}.trigger(availableNow=True).toTable("a.b.t").awaitTermination()`, 'repeatable'],
    [`${STREAM}.toTable("a.b.t", checkpointLocation="/mnt/c")`, 'repeatable'],
    [`${STREAM}.toTable("a.b.t")`, T],
    [`${STREAM}.option("checkpointLocation", f"/mnt/{uuid.uuid4()}").toTable("a.b.t")`, T],
    [`${STREAM}.option("checkpointLocation", "file:/tmp/c").toTable("a.b.t")`, T],
    [`dbutils.fs.rm("/Volumes/a/b", True)\n${KEPT}.toTable("a.b.t")`, T],
    [`${ROOT}${STREAM}.queryName("q").toTable("a.b.t")`, 'repeatable'],
    [`${ROOT}${STREAM}.toTable("a.b.t")`, T],
    [`${KEPT}.outputMode("complete").toTable("a.b.t")\ndf${APPEND}`, T],
    [
      `${KEPT}.toTable("a.b.t")\nspark.readStream.table("a.b.t").writeStream.toTable("a.b.u", checkpointLocation="/c")`,
      'repeatable',
    ],
    [`df${OVERWRITE}\nspark.readStream.table("a.b.t").writeStream.toTable("a.b.u", checkpointLocation="/c")`, T],
    [`${KEPT}.format("kafka").start()`, 'outside'],
    [`${STREAM}.format("memory").queryName("q").start()`, 'none'],
    [`${STREAM}.format("console").start()`, 'none'],
    [batches(merge('batch')), 'repeatable'],
    [batches(`batch${APPEND}`), T],
    [batches(ONCE), 'repeatable'],
    [batches(ONCE, STREAM), T],
    [batches(POST), 'outside'],
    [`class Sink:\n  def process(self, row): ${POST}\n${KEPT}.foreach(Sink()).start()`, 'outside'],
    ['spark.readStream.format("cloudFiles").option("cloudFiles.cleanSource", "MOVE").load("/in")', 'outside'],
    ['spark.readStream.format("cloudFiles").option("cloudFiles.cleanSource", "OFF").load("/in")', 'none'],
  ]));

describe('functions that Spark calls', () =>
  verdicts([
    [`df.where(reduce(lambda a, b: a & b, [F.col(c).isNull() for c in df.columns]))${OVERWRITE}`, 'repeatable'],
    [`@F.udf("string")\ndef f(x): ${POST}\ndf.select(f("x"))`, 'outside'],
    [`@udf\ndef f(x): ${POST}`, 'none'],
    [`@F.pandas_udf(returnType="long")\ndef f(xs):\n  for x in xs: yield ${POST}\ndf.select(f("x"))`, 'outside'],
    [`spark.udf.register("f", lambda x: ${POST})`, 'outside'],
    [`@F.udtf(returnType="x int")\nclass Split:\n  def eval(self, x): yield ${POST}\nSplit(F.lit(1))`, 'outside'],
    [`def f(parts):\n  yield ${POST}\ndf.mapInPandas(f, "x int")`, 'outside'],
    [`df.groupBy("k").applyInPandas(lambda key, rows: ${POST}, "x int")`, 'outside'],
    [`df.foreachPartition(lambda rows: ${POST})`, 'outside'],
    [`def f(rows):\n  yield ${POST}\ndf.rdd.mapPartitions(f).collect()`, 'outside'],
    ['sc.parallelize([1]).map(lambda x: x + 1).toDF().count()', 'none'],
    ['df.rdd.pipe("sh")', 'unknown'],
    ['df.transform(lambda rows, mode: rows.write.mode(mode).saveAsTable("a.b.t"), mode="append")', T],
    [`DataFrame.keep = lambda self: 1\nreduce(DataFrame.unionByName, [df, df])${APPEND}`, T],
    [
      `from pyspark.sql.functions import *\nfrom pyspark.sql.types import *\ndf.agg(max(col("x").cast(LongType())))${OVERWRITE}`,
      'repeatable',
    ],
  ]));

const ACME = { harmlessModules: ['acme'] };

describe('values of unknown shape', () =>
  verdicts([
    [`import acme\nacme.load()${APPEND}`, T, ACME],
    ['import acme\nacme.load().writeTo("a.b.t").append()', T, ACME],
    ['import acme\nacme.load().writeStream.toTable("a.b.t")', T, ACME],
    ['import acme\nacme.writer().saveAsTable("a.b.t")', T, ACME],
    ['import acme\nacme.writer().save("/mnt/t")', 'unknown', ACME],
    ['import acme\nacme.session().sql("INSERT INTO a.b.t VALUES (1)")', T, ACME],
    [`import acme\nacme.session().read.table("a.b.t")${OVERWRITE}`, T, ACME],
    ['import acme\nacme.target().merge(df, "x").whenNotMatchedInsertAll().execute()', 'unknown', ACME],
    ['print(unsure.sql, unsure.table.upper(), unsure.write, unsure.read)', 'none'],
    [`from pyspark.ml import Pipeline\nPipeline(stages=[]).fit(df).transform(df)${APPEND}`, T],
    ['from pyspark.ml import Pipeline\nPipeline().fit(df).write().overwrite().save("/mnt/m")', 'outside'],
    ['df.pandas_api().to_table("a.b.t", mode="a")', T],
    ['df.pandas_api().to_table("a.b.t")', 'repeatable'],
    ['import pyspark.pandas as ps\nps.read_table("a.b.t").to_table("a.b.t")', T],
  ]));

const mergeFrom = (source) => `"MERGE INTO a.b.t t USING ${source} s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *"`;
const RANDOM_ID = 'df.withColumn("id", F.rand())';

describe('between Python and SQL', () =>
  verdicts([
    [`df.createOrReplaceTempView("v")\nspark.sql(${mergeFrom('v')})`, 'repeatable'],
    [`${RANDOM_ID}.createOrReplaceTempView("v")\nspark.sql(${mergeFrom('v')})`, T],
    [`${RANDOM_ID}.createOrReplaceGlobalTempView("v")\nspark.sql(${mergeFrom('global_temp.v')})`, T],
    [`spark.sql(${mergeFrom('{rows}')}, rows=df)`, 'repeatable'],
    [`spark.sql(${mergeFrom('{rows}')}, rows=${RANDOM_ID})`, T],
    [`${RANDOM_ID}.write.mode("overwrite").saveAsTable("a.b.u")\nspark.sql(${mergeFrom('a.b.u')})`, `${T} a.b.u`],
    [`spark.udf.register("key", lambda: str(uuid.uuid4()))\n${merge('df.selectExpr("key() AS id")')}`, T],
    [`spark.udf.register("key", lambda x: x.strip())\n${merge('df.selectExpr("key(x) AS id")')}`, 'repeatable'],
    ['spark.sql("INSERT INTO IDENTIFIER(:name) VALUES (1)", {"name": "a.b.t"})', T],
    [
      `spark.sql("DELETE FROM a.b.t WHERE day = ?", ["2024-01-02"])\ndf.where(df.day == "2024-01-02")${APPEND}`,
      'repeatable',
    ],
    [`df.where("id NOT IN (SELECT id FROM a.b.t)")${OVERWRITE}`, T],
    [
      `df.selectExpr("* EXCEPT (x)", "stack(2, 'a', a, 'b', b) AS (k, v)", "cast(n AS int) n")${OVERWRITE}`,
      'repeatable',
    ],
    ['spark.sql("CREATE TABLE IF NOT EXISTS a.b.t (id INT) USING parquet")\ndf.write.insertInto("a.b.t")', 'outside'],
  ]));

describe('ways to get a session', () =>
  verdicts(
    [
      's = SparkSession.builder.appName("x").config("a", "b").getOrCreate()',
      's = SparkSession.getActiveSession()',
      'from databricks.connect import DatabricksSession\ns = DatabricksSession.builder.serverless().getOrCreate()',
      'from databricks.sdk.runtime import spark as s',
      'import IPython\ns = IPython.get_ipython().user_ns["spark"]',
      's = sqlContext',
    ].map((code) => [`${code}\ns.range(1)${APPEND}`, T]),
  ));

test.each([
  ['df.withColumn("at", F.current_timestamp())', false],
  ['df.withColumn("day", F.current_date())', true],
  ['df.withColumn("day", F.current_date()).drop("day")', false],
  ['df.withColumn("day", F.to_date(F.current_timestamp()))', true],
  ['df.where(F.col("day") >= F.date_sub(F.current_date(), 7))', true],
  ['df[df.day == date.today()]', true],
  ['spark.read.option("modifiedAfter", date.today()).json("/in")', true],
])('whether %s depends on the day', (source, depends) => {
  expect(read(source + OVERWRITE).clock !== undefined).toBe(depends);
});
