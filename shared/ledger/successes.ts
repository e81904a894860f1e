import * as z from 'zod';
import type { RunRef } from '../model/runs/ids.ts';
import { MINUTE } from '../util/clock.ts';
import { parseItem, timeKey, type Table } from './table.ts';

// The runs that a webhook has said have succeeded, by the minute in which it came. They are hints for the sweep.
// pk                      sk
// successes#<workspace>   <minute>

/** A write costs by the size of its item. The sweep looks up a run that there is no room for. */
const MAX_RUNS_A_MINUTE = 500;

export const successesSchema = z.object({ runs: z.set(z.string()) });

export const successesPartition = (workspace: string): string => `successes#${workspace}`;

export async function addSuccess(table: Table, { workspace, runId }: RunRef, at: number): Promise<void> {
  const key = { pk: successesPartition(workspace), sk: timeKey(at - (at % MINUTE)) };
  await table.addToSet(key, 'runs', runId, MAX_RUNS_A_MINUTE);
}

export async function readSuccesses(table: Table, workspace: string, from: number): Promise<string[]> {
  const items = await table.after(successesPartition(workspace), timeKey(from - MINUTE));
  return items.flatMap((item) => [...parseItem(successesSchema, item).runs]);
}
