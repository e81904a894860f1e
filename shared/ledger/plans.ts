import * as z from 'zod';
import { submittedSchema, type Submitted } from '../model/delta/submitted.ts';
import type { RunRef } from '../model/runs/ids.ts';
import { MINUTE } from '../util/clock.ts';
import type { Table } from './table.ts';

/** A caller who is waiting asks again within seconds. Anyone who comes later is owed a fresh read of the tables. */
const WAITING_MS = MINUTE;

const keyOf = ({ workspace, runId }: RunRef) => ({ pk: `plan#${workspace}#${runId}`, sk: 'statements' });

const itemSchema = z.object({ askedAt: z.number(), submitted: submittedSchema.optional() });

/** The SQL statements of a plan that was still waiting for them when its call had to answer. */
export async function readPlanStatements(table: Table, run: RunRef, now: number): Promise<Submitted | undefined> {
  const item = await table.get(keyOf(run), itemSchema);
  return item && now - item.askedAt < WAITING_MS ? item.submitted : undefined;
}

export const savePlanStatements = (table: Table, run: RunRef, now: number, submitted?: Submitted): Promise<boolean> =>
  table.put(keyOf(run), { askedAt: now, submitted });
