import { describe } from 'vitest';
import { T, verdicts } from './support.ts';

const copy = (from, to) => `spark.read.parquet("${from}").write.mode("overwrite").parquet("${to}")`;
const mount = (source, point) => `dbutils.fs.mount("${source}", "${point}")\n`;

describe('a mount beside another name for its files', () =>
  verdicts({
    outside: [
      copy('/mnt/lake/gold/orders', 's3://lake/gold/orders'),
      copy('abfss://c@a.dfs.core.windows.net/gold/orders/day=1', 'dbfs:/mnt/gold/orders'),
      copy('s3://lake/gold/orders', '/mnt/orders'),
      'pd.read_csv("/dbfs/mnt/lake/in/a.csv").to_csv("s3://lake/in/a.csv")',
      mount('s3://lake/gold', '/mnt/a') + mount('s3://lake', '/mnt/b') + copy('/mnt/a/orders', '/mnt/b/gold/orders'),
    ],
    [T]: ['replace(spark.read.load("/mnt/lake/t"))'],
    'delta-write delta.`dbfs:/mnt/lake/s`': ['df.write.mode("overwrite").save("/mnt/lake/s")'],
    repeatable: [
      copy('/mnt/lake/raw/orders', 's3://lake/gold/totals'),
      copy('/mnt/raw/orders', '/mnt/gold/orders'),
      mount('s3://raw', '/mnt/raw') + copy('/mnt/raw/orders', 's3://gold/orders'),
      'replace(spark.read.csv("/mnt/lake/t"))',
    ],
  }));

describe('a table whose location the catalog gives', () =>
  verdicts(
    { [T]: ['replace(spark.read.load("/mnt/lake/gold/1"))'], repeatable: ['replace(spark.read.load("/mnt/raw/t"))'] },
    { catalogue: () => ({ location: 's3://lake/gold/1' }) },
  ));
