import { expect, test } from 'vitest';
import { HOUR } from '../../shared/util/clock.ts';
import { notebook } from '../../simulator/index.ts';
import { APPENDS, dayOf, LOAD, READ, startBacklog } from '../support/backlog.ts';

/** Two days' runs have each staged their rows and failed to load them, and are caught up after the fix. */
async function catchUp(name, option = '') {
  const stages = `df.where(f"day = '{day}'").write.mode("overwrite")${option}.saveAsTable(${name})`;
  const reads = `day = dbutils.widgets.get("day")\ndf = spark.table(${name})`;
  const code = { '/Workspace/jobs/extract': notebook(READ, stages), [LOAD]: notebook(reads, `print(dff)\n${APPENDS}`) };
  const world = await startBacklog({ code });
  const ids = await world.fail(2);
  world.mend({ [LOAD]: notebook(reads, APPENDS) });
  await world.catchUp();
  await world.advance(2 * HOUR);
  return { standings: await world.standings(ids), days: world.days() };
}

test('a run whose staging table a newer run has replaced is not caught up', async () => {
  const { standings, days } = await catchUp('"prod.raw.staged"');
  expect(standings).toEqual([expect.stringMatching(/^held.* handler-ran/), 'succeeded']);
  expect(days).toEqual([dayOf(1)]);
});

test.for([
  ['a table of its own', `f"prod.raw.staged_{day.replace('-', '_')}"`, ''],
  ['a window of its own', '"prod.raw.staged"', `.option("replaceWhere", f"day = '{day}'")`],
])('one that has staged its rows in %s is', async ([, name, option]) => {
  expect(await catchUp(name, option)).toEqual({ standings: ['succeeded', 'succeeded'], days: [dayOf(0), dayOf(1)] });
});
