import { Definitions } from './code/definitions.ts';
import { Files } from './code/files.ts';
import { Compute } from './compute/compute.ts';
import type { World } from './core/world.ts';
import { listCloud } from './delta/list.ts';
import { QueryHistory } from './delta/query-history.ts';
import { Tables } from './delta/tables.ts';
import { Warehouse } from './delta/warehouse.ts';
import { Auth } from './http/auth.ts';
import { Jobs } from './jobs/jobs.ts';
import { Repairs } from './runs/repairs.ts';
import { Scheduler } from './runs/scheduler.ts';
import { RunStore } from './runs/store.ts';
import { Webhooks } from './webhooks.ts';

/** The state of a workspace, which the REST routes and the scripting API both act on. */
export function assemble(world: World) {
  const compute = new Compute(world);
  const jobs = new Jobs(world, compute);
  const store = new RunStore(world);
  const tables = new Tables(world);
  const webhooks = new Webhooks(world);
  const queries = new QueryHistory(world);
  const scheduler = new Scheduler(world, jobs, store, tables, queries, webhooks);
  const repairs = new Repairs(world, jobs, store, scheduler);
  const code = { files: new Files(world, jobs.paths), definitions: new Definitions() };
  const warehouse = new Warehouse(world, tables, queries, (uri) => listCloud(code, uri));
  return {
    world,
    ...code,
    compute,
    jobs,
    store,
    tables,
    queries,
    webhooks,
    scheduler,
    repairs,
    warehouse,
    auth: new Auth(world),
  };
}

export type Parts = ReturnType<typeof assemble>;
