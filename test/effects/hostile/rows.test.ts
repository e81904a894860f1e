import { describe, expect, test } from 'vitest';
import { mergeOf, read, T, verdicts } from './support.ts';

const JOINED = 'FROM a.raw.s s LEFT JOIN a.raw.o o ON s.k = o.k';

describe('a merge key that the code makes NULL', () =>
  verdicts({
    [T]: [
      'upsert(df.join(other, "k", "left").select(other.id, df.v))',
      'upsert(df.join(other, df.k == other.k, "full"))',
      'upsert(df.join(other, df.id == other.id, "right").drop(other.id))',
      'upsert(df.withColumn("id", F.when(F.col("a") > 1, F.col("b"))))',
      'upsert(df.withColumn("id", F.when(F.col("a") > 1, None).otherwise(F.col("b"))))',
      'upsert(df.unionByName(other.select("v"), allowMissingColumns=True))',
      'upsert(df.rollup("id").count())',
      'upsert(df.withColumn("id", F.lag("k").over(Window.orderBy("k"))))',
      'upsert(df.withColumn("id", F.nullif("k", F.lit(""))))',
      'upsert(df.withColumn("id", F.explode_outer("k")))',
      'upsert(df.withColumn("k", F.lit(None)).withColumn("id", F.concat("k", "j")))',
      'upsert(df.withColumn("id", F.lit(None).cast("int")))',
      'upsert(df.withColumn("id", F.col("k").try_cast("int")))',
      'upsert(df.selectExpr("try_cast(k AS int) AS id"))',
      mergeOf('SELECT try_cast(k AS int) id FROM a.raw.s'),
      mergeOf('SELECT e.id FROM a.raw.s LATERAL VIEW OUTER explode(ids) e AS id'),
      'upsert(df.replace("", None))',
      mergeOf(`SELECT o.id, s.v ${JOINED}`),
      mergeOf(`SELECT o.* ${JOINED}`),
      mergeOf('SELECT s.id FROM a.raw.s s FULL JOIN a.raw.o o ON s.k = o.k'),
      mergeOf('SELECT CASE WHEN a > 1 THEN b END id FROM a.raw.s'),
      mergeOf("SELECT nullif(a, '') id FROM a.raw.s"),
      mergeOf('SELECT id, sum(v) v FROM a.raw.s GROUP BY ROLLUP(id)'),
      mergeOf('SELECT NULL id', 'upper(t.id) = upper(s.id)'),
    ],
    repeatable: [
      'upsert(df.join(other, "id", "left"))',
      'upsert(df.join(other, "k"))',
      'upsert(df.join(other, "k", "left").filter(F.col("id").isNotNull()))',
      'upsert(df.join(other, "k", "left").dropna(subset=["id"]))',
      'upsert(df.join(other, "k", "left").withColumn("id", F.coalesce("id", F.lit(-1))))',
      'upsert(df.withColumn("id", F.when(F.col("a") > 1, F.col("b")).otherwise(0)))',
      'upsert(df.withColumn("v", F.when(F.col("a") > 1, F.col("b"))))',
      mergeOf(`SELECT s.id, o.v ${JOINED}`),
      mergeOf(`SELECT s.*, o.v ${JOINED}`),
      mergeOf(`SELECT o.id ${JOINED} WHERE o.id IS NOT NULL`),
      mergeOf(`SELECT coalesce(o.id, -1) id ${JOINED}`),
      mergeOf(`SELECT o.id ${JOINED}`, 't.id <=> s.id'),
    ],
  }));

describe('a merge key that numbers rows', () =>
  verdicts({
    [T]: ['upsert(df.withColumn("id", F.row_number().over(Window.orderBy(F.lit(1)))))'],
    repeatable: ['upsert(df.withColumn("id", F.row_number().over(Window.orderBy("k"))))'],
  }));

describe('unknown SQL text, which may be a subquery of the target', () =>
  verdicts({
    [T]: [
      'replace(spark.sql(f"SELECT {row.columns} FROM a.raw.s"))',
      'replace(spark.sql(f"SELECT * FROM a.raw.s WHERE at > {row.start}"))',
      'replace(spark.sql(f"SELECT * FROM a.raw.s WHERE id NOT IN ({row.query})"))',
      'replace(df.filter(row.condition))',
      'replace(df.selectExpr(row.expression))',
    ],
    repeatable: [
      `replace(spark.sql(f"SELECT * FROM a.raw.s WHERE at > '{row.start}'"))`,
      'replace(df.filter(F.col(row.name) > 1))',
    ],
  }));

describe('what comes out of a pickle', () =>
  verdicts({
    unknown: [
      'import pickle\npickle.load(open(f"{folder}/f", "rb"))(df)',
      'import pickle\npickle.load(open(f"{folder}/f", "rb"))["step"].run(df)',
      'import cloudpickle\ncloudpickle.loads(row.code)(df)',
      'import joblib\njoblib.load(f"{folder}/f")()',
    ],
    none: ['import joblib\nmodel = joblib.load(f"{folder}/f")\nmodel.predict_proba(row), len(model.classes_)'],
  }));

test.each([
  `df.filter("d = date 'yesterday'")`,
  `df.filter("d >= cast('today' AS date)")`,
  'df.withColumn("at", F.current_timestamp()).withColumn("d", F.to_date("at"))',
  'df.agg(F.sum(F.when(F.col("at") > F.current_timestamp() - F.expr("interval 1 day"), 1)))',
  'spark.sql("SELECT count_if(at > now() - interval 1 day) n FROM a.raw.s")',
  'spark.sql("SELECT sum(v) FILTER (WHERE at > now() - interval 1 day) n FROM a.raw.s")',
])('a window from the clock: %s', (rows) => expect(read(`replace(${rows})`).clock).toBeDefined());

const FETCHED = 'rows = requests.get("https://example.com").json()["data"]\nfor one in rows: ';

describe('rows that differ in a rerun', () =>
  verdicts({
    [T]: [
      `${FETCHED}one["id"] = uuid.uuid4().hex\nupsert(spark.createDataFrame(rows))`,
      `${FETCHED}one.update(id=time.time())\nupsert(spark.createDataFrame(rows))`,
    ],
    repeatable: [`${FETCHED}one["source"] = "api"\nupsert(spark.createDataFrame(rows))`],
  }));

const reload = (columns) => `%sql CREATE TABLE IF NOT EXISTS a.b.t (${columns});
DELETE FROM a.b.t WHERE day = '2026-01-01';
INSERT INTO a.b.t SELECT day, shipped FROM a.raw.s WHERE day = '2026-01-01'`;

describe('an INSERT that matches columns by position', () =>
  verdicts({ [T]: [reload('ordered DATE, day DATE')], repeatable: [reload('day DATE, shipped DATE')] }));

describe('steps that are found as subclasses', () =>
  verdicts({
    unknown: [
      'class Step: pass\nclass Load(Step):\n  def run(self): append(df)\nfor one in Step.__subclasses__(): one().run()',
    ],
  }));
