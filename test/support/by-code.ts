import { notebook } from '../../simulator/index.ts';
import { CONFLICT } from './fixtures/errors.ts';
import { DATED, etl } from './fixtures/jobs.ts';
import { APPEND, DAY_ONE, ORDERS } from './fixtures/tables.ts';
import { followedRun } from './followed-run.ts';
import { startPlanner } from './planner.ts';
import { verdictLine } from './reasons.ts';

export const LOAD = '/Workspace/jobs/load';
export const READ = `day = dbutils.widgets.get("day")\ndf = spark.table("prod.raw.orders")`;
export const appendsTo = (table) => `df.write.mode("append").saveAsTable("${table}")`;
export const APPENDS = appendsTo(ORDERS);
export const REPLACES = `df.write.mode("overwrite").saveAsTable("${ORDERS}")`;
export const REPLACES_DAY = `df.write.mode("overwrite").option("replaceWhere", f"day = '{day}'").saveAsTable("${ORDERS}")`;
export const POSTS = 'import requests\nrequests.post("https://partner.example.com/invoices", json={})';
const PRINTS = notebook('print("done")');
export const OVERWRITE = { ...APPEND, mode: 'overwrite' };
export const WINDOW = { ...APPEND, mode: 'replaceWhere', where: { day: DAY_ONE } };
export const NOTHING = { tasks: {} };

export const codeOf = (cells) => ({ [LOAD]: notebook(...cells), '/Workspace/jobs/report': PRINTS });
export const failsAfter = (first, second = first) => ({ load: [{ ...CONFLICT, writes: first }, { writes: second }] });

/** The whole system, under a policy that declares nothing. */
export const follow = (cells, { before, ...options } = {}) =>
  followedRun({
    policy: NOTHING,
    ...options,
    before(simulator, runId) {
      simulator.addCode(codeOf(cells));
      before?.(simulator, runId);
    },
  });

/** One failure of `load`, to be planned under a policy that declares nothing. */
export function failure(
  cells,
  { writes = [], job = etl(DATED), code = {}, tables = [], outcome = {}, start, ...options } = {},
) {
  const planner = startPlanner(options);
  planner.workspace.addCode({ ...codeOf(cells), ...code });
  for (const table of tables) planner.workspace.addTable(table);
  const run = planner.play({ load: [{ ...CONFLICT, writes, ...outcome }, {}] }, job, start);
  const plan = (policy) => run.plan({ ...NOTHING, ...policy });
  return { ...planner, ...run, plan, verdict: async (policy) => verdictLine(await plan(policy)) };
}
