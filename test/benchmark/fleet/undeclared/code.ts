import { notebook } from '../../../../simulator/index.ts';
import type { Dice } from '../../../simulation/layers/dice.ts';
import { upTo } from '../graphs.ts';

export const KINDS = { repeatable: 0.62, appends: 0.21, outside: 0.17 };
export type Kind = keyof typeof KINDS;

/** A cell of a notebook, with what running it truly does. tuckpoint is given only its source. */
export interface Cell {
  source: string;
  does?: 'overwrite' | 'merge' | 'append' | 'outside' | 'call a library';
}

export interface Names {
  input: string;
  table: string;
  /** Whether the job has the parameter `day`. */
  dated: boolean;
}

const FIRST = [
  ({ input }: Names) =>
    `from pyspark.sql import functions as F\n\ndf = spark.read.option("header", True).csv("${input}")`,
  ({ input }: Names) =>
    `import pyspark.sql.functions as F\n\nSOURCE = "${input}"\n\ndef extract(path):\n    return spark.read.format("csv").option("header", "true").load(path)\n\ndf = extract(SOURCE)`,
];

/** Many tasks read it, and none writes it. */
export const REGIONS = 'prod.reference.regions';

const HARMLESS = [
  'df = df.dropDuplicates(["id"]).where(F.col("amount").isNotNull())',
  'df = df.withColumn("amount", F.col("amount").cast("decimal(18,2)"))',
  `regions = spark.table("${REGIONS}").select("region", "country")\nprint(regions.count())`,
  'for name in ["id", "region", "amount"]:\n    assert name in df.columns, f"{name} is missing"',
  'import logging\n\nlogging.getLogger("etl").info("%d rows", df.count())',
  'def tidy(frame, columns):\n    for column in columns:\n        frame = frame.withColumn(column, F.trim(F.col(column)))\n    return frame\n\ndf = tidy(df, ["region"])',
  'display(df.groupBy("region").agg(F.sum("amount").alias("total")))',
  'df.createOrReplaceTempView("staged")\nspark.sql("SELECT region, count(*) AS n FROM staged GROUP BY region").show()',
  'if df.where("amount < 0").count() > 100:\n    raise ValueError("Too many refunds")',
];

const cellsThat = (does: Cell['does'], ...sources: ((names: Names) => string)[]) =>
  sources.map((write) => (names: Names): Cell => ({ source: write(names), does }));

const WORK: Record<Kind, ((names: Names) => Cell)[]> = {
  repeatable: [
    ...cellsThat(
      'overwrite',
      ({ table }) => `df.write.mode("overwrite").saveAsTable("${table}")`,
      ({ table }) =>
        `df.createOrReplaceTempView("result")\nspark.sql("INSERT OVERWRITE ${table} SELECT * FROM result")`,
    ),
    ...cellsThat(
      'merge',
      ({ table }) =>
        `from delta.tables import DeltaTable\n\n(DeltaTable.forName(spark, "${table}").alias("t").merge(df.alias("s"), "t.id = s.id")\n    .whenMatchedUpdateAll().whenNotMatchedInsertAll().execute())`,
    ),
  ],
  appends: cellsThat(
    'append',
    ({ table }) => `df.write.mode("append").saveAsTable("${table}")`,
    ({ table }) => `df.writeTo("${table}").append()`,
    ({ table }) => `df.createOrReplaceTempView("result")\nspark.sql("INSERT INTO ${table} SELECT * FROM result")`,
  ),
  outside: cellsThat(
    'outside',
    () => 'import requests\n\nrequests.post("https://billing.example.com/totals", json={"rows": df.count()})',
    () =>
      'import boto3\n\nboto3.client("sns").publish(TopicArn="arn:aws:sns:us-east-1:0:loads", Message=str(df.count()))',
    () =>
      '(df.write.format("jdbc").option("url", "jdbc:postgresql://crm.example.com/crm")\n    .option("dbtable", "totals").mode("append").save())',
  ),
};

const OF_THE_DAY = '\ndf = df.where(F.col("day") == dbutils.widgets.get("day"))';

/** Nobody has their source, and they do no harm. */
const LIBRARIES = [
  'import acme_quality\n\nacme_quality.profile(df)',
  'from acme_metrics import Gauge\n\nGauge("rows").show(df.count())',
  'import acme_schemas as schemas\n\nschemas.check(df, "orders")',
];

/** 4 to 12 cells. The first reads the input, and what the task is for is in any other. */
export function drawCells(dice: Dice, kind: Kind, callsLibrary: boolean, names: Names): Cell[] {
  const special: Cell[] = [dice.pick(WORK[kind])(names)];
  if (callsLibrary) special.push({ source: dice.pick(LIBRARIES), does: 'call a library' });
  const others = upTo(dice.between(4, 12) - 1 - special.length).map(() => ({ source: dice.pick(HARMLESS) }));
  const cells: Cell[] = [{ source: dice.pick(FIRST)(names) + (names.dated ? OF_THE_DAY : '') }, ...others];
  for (const cell of special) cells.splice(dice.between(1, cells.length), 0, cell);
  return cells;
}

export const sourceOf = (cells: Cell[]): string => notebook(...cells.map(({ source }) => source));
