import { describe } from 'vitest';
import { T, verdicts } from './support.ts';

const APPENDS = '\nappend(df)';
const DROP = 'spark.sql("DROP TABLE IF EXISTS a.b.t")\n';
const OVER_FILES = [
  'spark.catalog.createTable("a.b.t", path="/mnt/p")',
  'DeltaTable.createIfNotExists(spark).tableName("a.b.t").location("/mnt/p").execute()',
  'df.limit(0).write.mode("ignore").option("path", "/mnt/p").saveAsTable("a.b.t")',
];

describe('an external table that Python makes', () =>
  verdicts({
    [T]: OVER_FILES.map((make) => DROP + make + APPENDS),
    'delta-write delta.`dbfs:/mnt/p`': OVER_FILES.map(
      (make) => `${make}\nspark.table("a.b.t").union(df).write.mode("overwrite").save("/mnt/p")`,
    ),
    outside: [
      'spark.catalog.createTable("a.b.in", folder, "csv")\nreplace(spark.table("a.b.in"))\ndbutils.fs.rm(folder, True)',
    ],
    repeatable: [
      ...OVER_FILES.map((make) => `${DROP}dbutils.fs.rm("/mnt/p", True)\n${make}${APPENDS}`),
      `${DROP}spark.catalog.createTable("a.b.t", path=None, schema=df.schema)${APPENDS}`,
      `DeltaTable.createOrReplace(spark).tableName("a.b.t").location("/mnt/p").execute()${APPENDS}`,
    ],
  }));

const foreign = (options = '') => `%sql CREATE TABLE IF NOT EXISTS j USING JDBC OPTIONS (dbtable 'o'${options}); `;

describe('a table that stands for one of another system', () =>
  verdicts({
    outside: [
      `${foreign()}INSERT OVERWRITE j SELECT * FROM a.raw.s`,
      `${foreign()}TRUNCATE TABLE j; INSERT INTO j SELECT * FROM a.raw.s`,
      `${foreign()}DELETE FROM j WHERE id = 1`,
      'spark.catalog.createTable("j", source="jdbc", dbtable="o")\ndf.write.insertInto("j", overwrite=True)',
      'spark.sql("CREATE TABLE IF NOT EXISTS k USING kafka")\ndf.writeStream.option("checkpointLocation", folder).toTable("k")',
    ],
    repeatable: [`${foreign()}CREATE OR REPLACE TABLE a.b.t AS SELECT * FROM j`],
  }));

describe('a statement among the options of a connector', () =>
  verdicts({
    unknown: [
      `${foreign(", sessionInitStatement 'exec next_batch'")}SELECT * FROM j`,
      "%sql CREATE TEMP VIEW j USING JDBC OPTIONS (prepareQuery 'exec next_batch', query 'select 1')",
      "%sql CREATE TEMP VIEW j USING snowflake OPTIONS (query 'call next_batch()')",
      'spark.read.jdbc("url", "o", properties={"sessionInitStatement": "exec next_batch"})',
      'spark.read.format("org.neo4j.spark.DataSource").option("script", "CREATE (:Run)").load()',
    ],
    none: [
      'spark.read.jdbc("url", "o", properties={"user": "etl"})',
      'spark.read.jdbc("url", "o", properties=json.loads(dbutils.secrets.get("s", "k")))',
    ],
  }));

const consumes = (read, removed, format = 'csv') =>
  `replace(spark.read.format("${format}").load("${read}"))\ndbutils.fs.rm("${removed}", True)`;
const LAKE = 'abfss://c@acc.dfs.core.windows.net';

describe('input that is deleted under another spelling', () =>
  verdicts({
    outside: [
      consumes('wasbs://c@acc.blob.core.windows.net/in', `${LAKE}/in`),
      consumes('https://acc.blob.core.windows.net/c/in/a.csv?sig=1', `${LAKE}/in/a.csv`),
      consumes('az://c/in/a.csv', `${LAKE}/in`),
      consumes('gcs://b/in/a.csv', 'gs://b/in'),
      consumes('s3a://key:secret@b/in', 's3://b/in'),
      consumes('https://b.s3.eu-west-1.amazonaws.com/in/a.csv', 's3://b/in'),
      consumes('/Volumes/Sales/Raw/v/in', '/Volumes/sales/raw/v/in'),
      consumes('/mnt/in/0[1-3]/a.csv', '/mnt/in/02'),
      consumes('/mnt/in/day?.csv', '/mnt/in/day1.csv'),
    ],
    repeatable: [
      consumes('wasbs://c@other.blob.core.windows.net/in', `${LAKE}/in`),
      consumes('az://c/in/a.csv', `${LAKE}/old`),
      consumes('/Volumes/a/b/v/In', '/Volumes/a/b/v/in'),
    ],
  }));

describe('input in a format that a library adds', () =>
  verdicts({
    outside: [
      consumes('/mnt/in/a.sas7bdat', '/mnt/in', 'org.example.sas'),
      consumes('s3://b/in', 's3://b/in', 'shapefile'),
    ],
    repeatable: [consumes('project.sales.orders', '/mnt/in', 'bigquery')],
  }));

const EXTERNAL = `spark.sql("CREATE TABLE IF NOT EXISTS a.b.t LOCATION '/mnt/p'")\n`;
const STREAM = 'spark.readStream.table("a.raw.s").writeStream.option("checkpointLocation", "/mnt/lake/c")';

describe('a table that is changed both by name and by path', () => {
  verdicts({
    [T]: [
      `dbutils.fs.rm("/mnt/p", True)\n${EXTERNAL}${STREAM}.toTable("a.b.t")`,
      `${EXTERNAL}spark.sql("UPDATE delta.\`/mnt/p\` SET s = 3 WHERE s = 2")\nspark.sql("UPDATE a.b.t SET s = 2 WHERE s = 1")`,
      `${DROP}spark.sql(f"CREATE TABLE a.b.t (id INT) {row.clause}")${APPENDS}`,
    ],
    'delta-write delta.`dbfs:/mnt/p`': [`${EXTERNAL}spark.sql("TRUNCATE TABLE a.b.t")\n${STREAM}.start("/mnt/p")`],
    repeatable: [`dbutils.fs.rm("/mnt/q", True)\n${EXTERNAL}${STREAM}.toTable("a.b.t")`],
  });
  verdicts(
    {
      [T]: [`dbutils.fs.rm("s3://lake/1", True)\n${STREAM}.toTable("a.b.t")`],
      repeatable: [`dbutils.fs.rm("s3://lake/2", True)\n${STREAM}.toTable("a.b.t")`],
    },
    { catalogue: (name) => (name === 'a.b.t' ? { location: 's3://lake/1' } : undefined) },
  );
});

const WITH_IDS = 'df.withColumn("id", F.expr("uuid()")).write.mode("overwrite")';
const NEW_ID = 'json.dumps({"id": str(uuid.uuid4())})';

describe('a key that is made afresh, stored and read back', () =>
  verdicts({
    [T]: [
      `dbutils.fs.put("/mnt/a.json", ${NEW_ID}, True)\nupsert(spark.read.json("/mnt/a.json"))`,
      `with open("/dbfs/mnt/a.json", "w") as f: f.write(${NEW_ID})\nupsert(spark.read.json("/mnt/a.json"))`,
      `Path("/tmp/a.json").write_text(${NEW_ID})\ndbutils.fs.cp("file:/tmp/a.json", "/mnt/a.json")\nupsert(spark.read.json("/mnt/a.json"))`,
      `${WITH_IDS}.parquet("/mnt/a")\nupsert(spark.sql("SELECT * FROM read_files('/mnt/a')"))`,
      `${WITH_IDS}.parquet("/mnt/a")\nupsert(spark.createDataFrame(pd.read_parquet("/dbfs/mnt/a")))`,
      `${WITH_IDS}.parquet("/mnt/a")\nspark.sql("CREATE TEMP VIEW v USING parquet OPTIONS (path '/mnt/a')")\nupsert(spark.table("v"))`,
    ],
    [`${T} a.b.x delta.\`dbfs:/mnt/a\``]: [
      `spark.sql("CREATE TABLE IF NOT EXISTS a.b.x LOCATION '/mnt/a'")\n${WITH_IDS}.save("/mnt/a")\nupsert(spark.table("a.b.x"))`,
    ],
    [`delta-write a.b.new a.b.t a.b.x`]: [
      `${WITH_IDS}.option("overwriteSchema", True).saveAsTable("a.b.new")
spark.sql("DROP TABLE IF EXISTS a.b.x")
spark.sql("ALTER TABLE a.b.new RENAME TO a.b.x")
upsert(spark.table("a.b.x"))`,
    ],
    outside: [
      `dbutils.fs.put("/mnt/id", ${NEW_ID}, True)\ndf.write.mode("overwrite").csv("/mnt/o/" + dbutils.fs.head("/mnt/id"))`,
    ],
    repeatable: [
      `dbutils.fs.put("/mnt/a.json", requests.get("https://example.com").text, True)\nupsert(spark.read.json("/mnt/a.json"))`,
      `dbutils.fs.put("/mnt/log.json", ${NEW_ID}, True)\nupsert(spark.read.json("/mnt/a.json"))`,
      `df.withColumn("at", F.now()).write.mode("overwrite").parquet("/mnt/a")\nupsert(spark.sql("SELECT * FROM read_files('/mnt/a')"))`,
    ],
  }));

const autoLoads = (overwrites) => `dbutils.fs.cp("/mnt/drop/a.json", "/mnt/in/a.json")
rows = spark.readStream.format("cloudFiles").option("cloudFiles.allowOverwrites", ${overwrites}).load("/mnt/in")
rows.writeStream.option("checkpointLocation", "/mnt/c").toTable("a.b.t")`;

describe('a stream that a rerun gives the same rows again', () =>
  verdicts({
    [T]: [
      `df.write.mode("overwrite").json("/mnt/in")
spark.sql("CREATE OR REFRESH STREAMING TABLE a.b.t AS SELECT * FROM STREAM read_files('/mnt/in')")`,
      `dbutils.fs.rm("s3://lake/c", True)\n${STREAM}.toTable("a.b.t")`,
    ],
    outside: [autoLoads('True')],
    repeatable: [autoLoads('False')],
  }));

describe('other ways to name what is read', () =>
  verdicts({
    [T]: [
      'replace(spark.read.format("iceberg").load("a.b.t").union(df))',
      ...['v3', 'V3', 'v{row.n}', '{row.at}'].map((version) => `replace(spark.table(f"a.b.t@${version}"))`),
    ],
    'delta-write delta.`dbfs:/mnt/p`': ['3', '{row.n}'].map(
      (version) => `spark.read.load(f"/mnt/p@v${version}").write.mode("overwrite").save("/mnt/p")`,
    ),
    outside: [
      `spark.sql("CREATE EXTERNAL VOLUME IF NOT EXISTS a.b.v LOCATION 's3://b/in'")\n${consumes('s3://b/in', '/Volumes/a/b/v')}`,
    ],
  }));

describe('a read through a connector that is more than a read of another system', () =>
  verdicts({
    unknown: [
      `spark.read.format("mongodb").option("aggregation.pipeline", '[{"$merge": "totals"}]').load()`,
      `spark.read.format("mongo").option("pipeline", "[{'$out': 'totals'}]").load()`,
    ],
    [T]: [
      'replace(spark.read.format("databricks").option("dbtable", "a.b.t").load().union(df))',
      'replace(spark.read.jdbc("jdbc:databricks://host", "a.b.t").union(df))',
    ],
    repeatable: [
      `replace(spark.read.format("mongodb").option("aggregation.pipeline", '[{"$project": {"v": {"$mergeObjects": "$outer"}}}]').load())`,
      'replace(spark.read.jdbc("jdbc:postgresql://host", "a.b.t").union(df))',
    ],
  }));

const queue = (format, options = '') => `spark.readStream.format("${format}")${options}.load().writeStream`;
const UPSERTS = '.foreachBatch(lambda rows, _: upsert(rows)).start()';
const KEPT = '.option("checkpointLocation", folder)';

describe('a stream from a queue', () =>
  verdicts({
    outside: [
      queue('pubsub') + UPSERTS,
      `${queue('kafka')}.toTable("a.b.t")`,
      queue('kafka', '.option("startingOffsets", "latest")') + UPSERTS,
      `${queue('kinesis')}.option("checkpointLocation", f"{folder}/{uuid.uuid4()}")${UPSERTS}`,
      `dbutils.fs.rm(folder, True)\n${queue('eventhubs')}${KEPT}.toTable("a.b.t")`,
      `spark.sql("SELECT * FROM STREAM read_kafka(subscribe => 'o')").writeStream${UPSERTS}`,
    ],
    repeatable: [
      queue('pubsub') + KEPT + UPSERTS,
      `${queue('kafka')}${KEPT}.toTable("a.b.t")`,
      queue('kafka', '.option("startingOffsets", "earliest")') + UPSERTS,
      `spark.sql("SELECT * FROM STREAM read_kafka(subscribe => 'o', startingOffsets => 'earliest')").writeStream${UPSERTS}`,
    ],
  }));
