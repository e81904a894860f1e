import { describe } from 'vitest';
import { mergeOf, T, verdicts } from './support.ts';

const numbered = (window, number = 'F.row_number()') =>
  `upsert(df.withColumn("n", ${number}.over(${window})).filter("n = 1").drop("n"))`;
const over = (key) => `row_number() OVER (PARTITION BY ${key} ORDER BY at DESC)`;

/** Each picks one row for each value of `key`, or the first by it, and merges on `id`. */
const picksBy = (key) => [
  `upsert(df.dropDuplicates(["${key}"]))`,
  `upsert(df.drop_duplicates(subset=["${key}", "day"]).select("id", "v"))`,
  `upsert(df.select("id", "k").dropDuplicates(["${key}"]).withColumn("at", F.current_timestamp()))`,
  `upsert(df.dropDuplicates(["${key}"]).withColumn("id", F.sha2("id", 256)).where("v > 1"))`,
  `upsert(df.dropDuplicates(["${key}"]).join(other, "id", "left_anti"))`,
  `upsert(df.join(other.select("id", "k").dropDuplicates(["${key}"]), "k"))`,
  `upsert(df.dropDuplicates(["${key}"]).unionByName(other))`,
  `df.dropDuplicates(["${key}"]).createOrReplaceTempView("v")\nupsert(spark.sql("SELECT * FROM v"))`,
  `replace(df.dropDuplicates(["${key}"]), "staged")\nupsert(spark.table("a.b.staged"))`,
  `upsert(df.join(other.dropDuplicates(["${key}"]), "id", "left_semi"))`,
  `upsert(df.select("id", "k", "v").dropDuplicates(["${key}"]).join(other, "v", "left_anti"))`,
  `upsert(df.select("v", "${key}").dropDuplicates(["${key}"]).join(other, "v"))`,
  mergeOf(`SELECT s.* FROM a.raw.s s JOIN (SELECT * FROM a.raw.o QUALIFY ${over(key)} = 1) o ON s.id = o.id`),
  mergeOf(`SELECT * FROM a.raw.s LEFT SEMI JOIN (SELECT * FROM a.raw.o QUALIFY ${over(key)} = 1) o USING (id)`),
  mergeOf(`SELECT * FROM a.raw.s WHERE id IN (SELECT id FROM a.raw.o QUALIFY ${over(key)} = 1)`),
  mergeOf(`SELECT s.*, o.name FROM (SELECT * FROM a.raw.s QUALIFY ${over(key)} = 1) s JOIN a.raw.o o ON s.v = o.v`),
  mergeOf(`SELECT id FROM a.raw.s INTERSECT SELECT id FROM a.raw.o QUALIFY ${over(key)} = 1`),
  `upsert(df.where(F.col("id").isin([one.id for one in other.dropDuplicates(["${key}"]).select("id").collect()])))`,
  `upsert(df.orderBy(F.col("${key}").desc()).limit(5))`,
  numbered(`Window.partitionBy("${key}").orderBy(F.desc("at"))`),
  numbered(`Window.partitionBy("day").orderBy(df.${key}.desc_nulls_last())`),
  numbered(`Window.partitionBy("${key}").orderBy("at")`, 'F.ntile(2)'),
  `upsert(df.select("*", F.row_number().over(Window.partitionBy(["${key}"]).orderBy("at")).alias("n")).where("n = 1"))`,
  `upsert(df.selectExpr("*", "${over(key)} AS n").where("n = 1"))`,
  `upsert(df.withColumn("n", F.expr("${over(key)}")).where("n = 1"))`,
  `upsert(spark.createDataFrame(df.toPandas().drop_duplicates(subset="${key}", keep="last")))`,
  `df.dropDuplicates(["${key}"]).write.mode("overwrite").option("replaceUsing", "id").saveAsTable("a.b.t")`,
  mergeOf(`SELECT * FROM a.raw.s QUALIFY ${over(key)} = 1`),
  mergeOf(`SELECT * EXCEPT (n) FROM (SELECT *, ${over(key)} n FROM a.raw.s) WHERE n = 1`),
  mergeOf(`WITH r AS (SELECT x.id, x.v, ${over(`x.${key}`)} n FROM a.raw.s x) SELECT id, v FROM r WHERE n = 1`),
  mergeOf(`SELECT upper(id) id FROM a.raw.s QUALIFY ${over(`upper(${key})`)} = 1`),
  mergeOf(`SELECT * FROM a.raw.s WINDOW w AS (PARTITION BY ${key} ORDER BY at) QUALIFY row_number() OVER w = 1`),
  mergeOf(`SELECT * FROM a.raw.s ORDER BY ${key} DESC LIMIT 5`),
  `%sql INSERT INTO a.b.t REPLACE USING (id) SELECT * FROM a.raw.s QUALIFY ${over(key)} = 1`,
];

describe('a key outside the columns that rows were picked by', () => verdicts({ [T]: picksBy('k') }));

describe('a key among those columns', () => verdicts({ repeatable: picksBy('id') }));

describe('other keys that may come from another row in a rerun', () =>
  verdicts({
    [T]: [
      'upsert(df.dropDuplicates(row.keys))',
      'upsert(df.dropDuplicates(["id"]).withColumn("id", F.concat("id", "v")))',
      'upsert(df.dropDuplicates(["id"]).drop("id").withColumnRenamed("v", "id"))',
      'upsert(df.orderBy("id").withColumn("id", F.col("v")).limit(5))',
      'upsert(df.groupBy("k").agg(F.max_by("id", "at").alias("id")))',
      'upsert(df.groupBy("k").agg(F.first("id").alias("id")))',
      'upsert(df.withColumn("id", F.hash("v", F.row_number().over(Window.orderBy("k")))))',
      'upsert(df.withColumn("id", F.sum("v").over(Window.orderBy("k").rowsBetween(-9, 0))))',
      'upsert(spark.createDataFrame(df.orderBy("k").take(5)))',
      'upsert(spark.createDataFrame(df.toPandas().groupby("k").first()))',
      'rows = df.toPandas()\nrows.drop_duplicates("k", inplace=True)\nupsert(spark.createDataFrame(rows))',
      'rows = df.toPandas().drop_duplicates("id")\nrows["id"] = rows["v"]\nupsert(spark.createDataFrame(rows))',
      'df.dropDuplicates(["id"]).writeTo("a.b.t").overwritePartitions()',
      mergeOf('SELECT k, min_by(id, at) id FROM a.raw.s GROUP BY k'),
      mergeOf('SELECT k, any_value(id) id FROM a.raw.s GROUP BY k'),
      mergeOf('SELECT sum(v) OVER (ORDER BY k ROWS UNBOUNDED PRECEDING) id FROM a.raw.s'),
      mergeOf(`SELECT * FROM a.raw.s QUALIFY ${over('id')} = 1`, 't.id = s.id AND t.day = s.day'),
      mergeOf(`SELECT x.* FROM a.raw.s x JOIN a.raw.o o ON x.k = o.k QUALIFY ${over('o.id')} = 1`),
      mergeOf('FROM a.raw.s |> LIMIT 5'),
    ],
    repeatable: [
      'upsert(df.dropDuplicates())',
      'upsert(df.dropDuplicates(["k"]).withColumnRenamed("k", "id"))',
      'upsert(df.join(other.select("k", "v").dropDuplicates(["k"]), "k"))',
      'upsert(df.groupBy("id").agg(F.max_by("v", "at").alias("v")))',
      numbered('Window.partitionBy("k").orderBy("at")', 'F.rank()'),
      'replace(df.dropDuplicates(["k"]))',
      mergeOf(`SELECT k AS id, v FROM a.raw.s QUALIFY ${over('k')} = 1`),
      mergeOf('SELECT id, max_by(v, at) v FROM a.raw.s GROUP BY id'),
    ],
  }));

const keyedBy = (value) => `upsert(df.withColumn("id", F.lit(${value})))`;
const numbers = (rows) =>
  `upsert(spark.createDataFrame([(i, r.v) for i, r in enumerate(${rows}.collect())], "id int, v string"))`;
const counts = (frame, id) =>
  `rows, n = [], 0\nfor r in ${frame}.collect():\n  n += 1\n  rows.append({"id": ${id}, "n": n})\nupsert(spark.createDataFrame(rows))`;
const inPandas = (code, frame = 'df') => `p = ${frame}.toPandas()\n${code}\nupsert(spark.createDataFrame(p))`;

describe('a key from a row that Python picks by its place', () =>
  verdicts({
    [T]: [
      keyedBy('other.orderBy("at").first().id'),
      keyedBy('other.orderBy("at").head()["id"]'),
      keyedBy('other.orderBy("at").take(1)[0].id'),
      keyedBy('other.select("at", "id").orderBy("at").collect()[0][1]'),
      'upsert(spark.createDataFrame(df.collect()[:100]))',
      keyedBy('spark.sql("SELECT id FROM a.raw.o ORDER BY at DESC").first().id'),
      numbers('df'),
      counts('df', 'n'),
      counts('df', 'len(rows)'),
      inPandas('p["id"] = p.index + 1'),
      inPandas('p["id"] = range(len(p))'),
      inPandas('p = p.reset_index().rename(columns={"index": "id"})'),
      inPandas('p = p.reset_index(drop=True)\np["id"] = p.index'),
      inPandas('p = [{"id": i, "v": r.v} for i, r in p.iterrows()]'),
    ],
    repeatable: [
      keyedBy('other.orderBy(F.desc("at")).first().at'),
      keyedBy('other.select("at", "id").orderBy("at").collect()[0][0]'),
      keyedBy('other.agg(F.max("at")).first()[0]'),
      keyedBy('other.where("name = 1").collect()[0].id'),
      'rows = df.collect()\nfor i in range(0, len(rows), 9): upsert(spark.createDataFrame(rows[i:i + 9]))',
      keyedBy('spark.sql("SELECT id FROM a.raw.o ORDER BY id DESC").first().id'),
      keyedBy('spark.sql("SELECT max(id) m FROM (SELECT * FROM a.raw.o ORDER BY at)").first().m'),
      numbers('df.orderBy("v")'),
      counts('df', 'r.id'),
      counts('df.orderBy("v")', 'n'),
      inPandas('p["v"] = p["v"] * 2'),
      inPandas('p = p.groupby("id").sum().reset_index()'),
      inPandas('p = [{"id": r.id, "place": i} for i, r in p.iterrows()]'),
      inPandas('p["id"] = p.index', 'df.orderBy("v")'),
    ],
  }));

describe('a key that another table numbers', () => {
  const after = (load, key = 'id') =>
    `spark.sql("CREATE TABLE IF NOT EXISTS a.b.d (id BIGINT GENERATED ALWAYS AS IDENTITY, v STRING)")\n${load}\nupsert(spark.sql("SELECT ${key} AS id FROM a.b.d"))`;
  const REPLACES = 'replace(df.select("v"), "d")';
  verdicts({ [T]: [after(REPLACES)], repeatable: [after(REPLACES, 'v'), after('')] });
});
