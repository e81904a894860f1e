import { expect, test } from 'vitest';
import { afterEarlier } from '../../../shared/effects/tasks/parts.ts';
import { verdictOf } from '../../support/code.ts';
import { read, T } from '../hostile/support.ts';

const DELTA = 'df.write.format("delta").mode("overwrite").save(folder)';

test.for([
  ['replace(df)', 'upsert(other)', T],
  ['replace(df)', 'replace(other)', 'repeatable'],
  ['replace(df)', 'spark.sql("TRUNCATE TABLE a.b.t")\nappend(other)', 'repeatable'],
  ['upsert(df)', 'upsert(other)', 'repeatable'],
  ['spark.read.csv(folder).count()', 'dbutils.fs.rm(folder, True)', 'outside'],
  ['spark.read.csv(folder + "/a").count()', 'dbutils.fs.rm(folder + "/b", True)', 'repeatable'],
  ['spark.read.load(folder).count()', DELTA, 'delta-write delta.`dbfs:/Volumes/a/b/v`'],
])('after an iteration that runs %j, one that runs %j is %s', ([first, second, expected]) => {
  const [earlier, own] = [read(first), read(second)];
  const effects = own.effects.map((effect) => afterEarlier(effect, own, [earlier], 'iteration'));
  expect(verdictOf({ effects })).toBe(expected);
});
