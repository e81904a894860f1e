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
//                                   early#<cause digest>
//                                   reminder[#<cause digest>]

/** Enough to find out whether a hold is still open. */
const holdRefSchema = z.object({ workspace: z.string(), runId: z.string(), alertId: z.string().optional() });
export type HoldRef = z.infer<typeof holdRefSchema>;
const foldedSchema = z.object({ heading: z.string(), hold: holdRefSchema.optional() });
export type Folded = z.infer<typeof foldedSchema>;
export const foldedHoldSchema = groupedHoldSchema.extend(holdRefSchema.shape);
const heldSchema = z.object({ held: foldedHoldSchema });
export type FoldedHold = z.infer<typeof heldSchema>['held'];
const PLACES = 'notices';
/** All that these items hold. */
export const FLOOD_ATTRIBUTES = [PLACES, ...Object.keys({ ...foldedSchema.shape, ...heldSchema.shape })];

export const PERIOD_MS = 10 * MINUTE;
export const MESSAGES_A_PERIOD = 10;
const MESSAGES_A_CAUSE = 3;
/** No summary's button or command can approve such a hold, so only a few places are kept from them. */
const MESSAGES_TO_APPROVE_ALONE = MESSAGES_A_PERIOD - MESSAGES_A_CAUSE;
/** Long enough for most of a burst to arrive, and short enough that whoever the first holds woke learns its size. */
const EARLY_SECONDS = 60;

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
  { id, ...folded }: Folded & { id: string },
  now: number,
  remind: Remind,
): Promise<void> {
  await table.put({ pk: partition(period), sk: `folded#${digest(id)}` }, foldedSchema.parse(folded));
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
  const most = held.needsOwnApproval ? MESSAGES_TO_APPROVE_ALONE : MESSAGES_A_CAUSE;
  if (await table.addToSet({ pk, sk }, PLACES, digest(id), most)) return false;
  await table.put({ pk, sk: `held#${digest(id)}` }, { held });
  await remindOnce(table, period, now, remind);
  await remindOnce(table, period, now, remind, causeKeyOf(held));
  return true;
}

const causeKeyOf = ({ workspace, cause }: FoldedHold) => digest(workspace, cause);

async function remindOnce(table: Table, period: Period, now: number, remind: Remind, early?: string): Promise<void> {
  const key = { pk: partition(period), sk: early ? `reminder#${early}` : 'reminder' };
  if (await table.get(key, z.object({}))) return;
  const seconds = early ? EARLY_SECONDS : Math.ceil((period.from + PERIOD_MS - now) / SECOND) + DELIVERY_SECONDS;
  // Queued before it is marked, so a crash repeats it. The summary's receipt drops the repeat.
  await remind({ type: 'overflow', ...period, early }, seconds);
  await table.put(key, {});
}

export const readFolded = (table: Table, period: Period): Promise<Folded[]> =>
  table.list(partition(period), 'folded#', foldedSchema);

const earlySchema = z.object({ [PLACES]: z.set(z.string()) });

/**
 * The holds of each summary that is due, under a name that is the same at every try. The first try fixes which holds a
 * cause's early summary has, so that the one at the period's end has exactly the rest.
 */
export async function readSummaries(table: Table, due: Overflow): Promise<[name: string, holds: FoldedHold[]][]> {
  const pk = partition(due);
  const all = (await table.list(pk, 'held#', heldSchema)).map(({ held }) => held);
  const idOf = ({ runId, at }: FoldedHold) => `${runId}@${at}`;
  const summaries: [string, FoldedHold[]][] = [];
  for (const [cause, holds] of Map.groupBy(all, causeKeyOf)) {
    if (due.early && due.early !== cause) continue;
    const key = { pk, sk: `early#${cause}` };
    await table.put(key, { [PLACES]: new Set(holds.map(idOf)) }, { text: `attribute_not_exists(#${PLACES})` });
    const fixed = (await table.get(key, earlySchema))![PLACES];
    const { early = [], rest } = Object.groupBy(holds, (hold) => (fixed.has(idOf(hold)) ? 'early' : 'rest'));
    summaries.push([`cause-${due.from}-${cause}`, early]);
    if (rest && !due.early) summaries.push([`cause-${due.from}-${cause}-rest`, rest]);
  }
  return summaries;
}
