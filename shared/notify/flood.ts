import * as z from 'zod';
import type { Table } from '../ledger/table.ts';
import { groupedHoldSchema } from '../model/hold-cause.ts';
import { MINUTE, SECOND } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { DELIVERY_SECONDS } from './destination.ts';
import type { Overflow, Refresh } from './queued.ts';

// pk                                sk
// messages#<destination>#<period>   sent
//                                   folded#<notice digest>
//                                   cause#<digest>
//                                   held#<notice digest>
//                                   reminder

const foldedSchema = z.object({ heading: z.string() });
const heldSchema = z.object({ held: groupedHoldSchema.extend({ workspace: z.string() }) });
export type FoldedHold = z.infer<typeof heldSchema>['held'];
const PLACES = 'notices';
/** All that these items hold. */
export const FLOOD_ATTRIBUTES = [PLACES, ...Object.keys({ ...foldedSchema.shape, ...heldSchema.shape })];

const PERIOD_MS = 10 * MINUTE;
export const MESSAGES_A_PERIOD = 10;
const MESSAGES_A_CAUSE = 3;

type Period = Pick<Overflow, 'destination' | 'from'>;

export const periodOf = (destination: string, now: number): Period => ({ destination, from: now - (now % PERIOD_MS) });

const partition = ({ destination, from }: Period) => `messages#${destination}#${from}`;

/** Takes one of the period's places, if any is left. A set, so that a message which is tried again takes no second. */
export async function takePlace(table: Table, period: Period, noticeId: string): Promise<boolean> {
  const key = { pk: partition(period), sk: 'sent' };
  return (await table.addToSet(key, PLACES, digest(noticeId), MESSAGES_A_PERIOD)) !== undefined;
}

export type Remind = (reminder: Overflow | Refresh, delaySeconds: number) => Promise<void>;

/** Leaves a notice for the period's summary, which is due once no delivery that began in the period can be running. */
export async function fold(
  table: Table,
  period: Period,
  { id, heading }: { id: string; heading: string },
  now: number,
  remind: Remind,
): Promise<void> {
  await table.put({ pk: partition(period), sk: `folded#${digest(id)}` }, { heading });
  await remindOnce(table, period, now, remind);
}

/**
 * Leaves a hold for its cause's summary if the first few like it have been told, and returns whether it did. One with a
 * further reason is not like the rest: their command will not answer it.
 */
export async function foldIfRepeated(
  table: Table,
  period: Period,
  { id, held }: { id: string; held: FoldedHold },
  now: number,
  remind: Remind,
): Promise<boolean> {
  const pk = partition(period);
  const sk = `cause#${digest(held.workspace, held.cause, held.further.toSorted())}`;
  if (await table.addToSet({ pk, sk }, PLACES, digest(id), MESSAGES_A_CAUSE)) return false;
  await table.put({ pk, sk: `held#${digest(id)}` }, { held });
  await remindOnce(table, period, now, remind);
  return true;
}

async function remindOnce(table: Table, period: Period, now: number, remind: Remind): Promise<void> {
  const pk = partition(period);
  if (await table.get({ pk, sk: 'reminder' }, z.object({}))) return;
  // Queued before it is marked, so a crash repeats it. The summary's receipt drops the repeat.
  await remind({ type: 'overflow', ...period }, Math.ceil((period.from + PERIOD_MS - now) / SECOND) + DELIVERY_SECONDS);
  await table.put({ pk, sk: 'reminder' }, {});
}

export const readFolded = async (table: Table, period: Period): Promise<string[]> =>
  (await table.list(partition(period), 'folded#', foldedSchema)).map(({ heading }) => heading);

export const readFoldedHolds = async (table: Table, period: Period): Promise<FoldedHold[]> =>
  (await table.list(partition(period), 'held#', heldSchema)).map(({ held }) => held);
