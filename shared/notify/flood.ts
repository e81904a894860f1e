import * as z from 'zod';
import type { Table } from '../ledger/table.ts';
import { groupedHoldSchema } from '../model/hold-cause.ts';
import { MINUTE, SECOND } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { DELIVERY_SECONDS } from './destination.ts';
import type { Overflow, Refresh } from './queued.ts';

// pk                                  sk
// messages#<destination>#<interval>   sent
//                                     folded#<notice digest>
//                                     cause#<digest>
//                                     held#<notice digest>
//                                     early#<cause digest>
//                                     reminder[#<cause digest>]

/** Enough to find out whether a hold is still open. */
const holdRefSchema = z.object({ workspace: z.string(), runId: z.string(), alertId: z.string().optional() });
export type HoldRef = z.infer<typeof holdRefSchema>;
const foldedSchema = z.object({ heading: z.string(), hold: holdRefSchema.optional() });
export type Folded = z.infer<typeof foldedSchema>;
export const foldedHoldSchema = groupedHoldSchema.extend(holdRefSchema.shape);
const heldSchema = z.object({ held: foldedHoldSchema });
export type FoldedHold = z.infer<typeof heldSchema>['held'];
const NOTICES = 'notices';
/** All that these items hold. */
export const FLOOD_ATTRIBUTES = [NOTICES, ...Object.keys({ ...foldedSchema.shape, ...heldSchema.shape })];

export const INTERVAL_MS = 10 * MINUTE;
export const MESSAGES_AN_INTERVAL = 10;
const MESSAGES_A_CAUSE = 3;
/** No summary's button or command can approve such a hold, so they may take up most of the limit. */
const MESSAGES_TO_APPROVE_ALONE = MESSAGES_AN_INTERVAL - MESSAGES_A_CAUSE;
/** Long enough for most of a burst to arrive, and short enough that whoever the first holds woke learns its size. */
const EARLY_SECONDS = 60;

type Interval = Pick<Overflow, 'destination' | 'from'>;

export const intervalOf = (destination: string, now: number): Interval => ({
  destination,
  from: now - (now % INTERVAL_MS),
});

const partition = ({ destination, from }: Interval) => `messages#${destination}#${from}`;

/** Counts a message against the interval's limit, if there is room. A set, so that one which is tried again counts once. */
export async function admit(table: Table, interval: Interval, noticeId: string): Promise<boolean> {
  const key = { pk: partition(interval), sk: 'sent' };
  return (await table.addToSet(key, NOTICES, digest(noticeId), MESSAGES_AN_INTERVAL)) !== undefined;
}

export type Remind = (reminder: Overflow | Refresh, delaySeconds: number) => Promise<void>;

/** Leaves a notice for the interval's summary, which is due once no delivery that began in the interval can be running. */
export async function fold(
  table: Table,
  interval: Interval,
  { id, ...folded }: Folded & { id: string },
  now: number,
  remind: Remind,
): Promise<void> {
  await table.put({ pk: partition(interval), sk: `folded#${digest(id)}` }, foldedSchema.parse(folded));
  await remindOnce(table, interval, now, remind);
}

/**
 * Leaves a hold for its cause's summary if the first few like it have been told, and returns whether it did. One with a
 * further reason is not like the rest: their command will not answer it.
 */
export async function foldIfRepeated(
  table: Table,
  interval: Interval,
  { id, held }: { id: string; held: FoldedHold },
  now: number,
  remind: Remind,
): Promise<boolean> {
  const pk = partition(interval);
  const sk = `cause#${digest(held.workspace, held.cause, held.further.toSorted())}`;
  const most = held.needsOwnApproval ? MESSAGES_TO_APPROVE_ALONE : MESSAGES_A_CAUSE;
  if (await table.addToSet({ pk, sk }, NOTICES, digest(id), most)) return false;
  await table.put({ pk, sk: `held#${digest(id)}` }, { held });
  await remindOnce(table, interval, now, remind);
  await remindOnce(table, interval, now, remind, causeKeyOf(held));
  return true;
}

const causeKeyOf = ({ workspace, cause }: FoldedHold) => digest(workspace, cause);

async function remindOnce(
  table: Table,
  interval: Interval,
  now: number,
  remind: Remind,
  early?: string,
): Promise<void> {
  const key = { pk: partition(interval), sk: early ? `reminder#${early}` : 'reminder' };
  if (await table.get(key, z.object({}))) return;
  const seconds = early ? EARLY_SECONDS : Math.ceil((interval.from + INTERVAL_MS - now) / SECOND) + DELIVERY_SECONDS;
  // Queued before it is marked, so a crash repeats it. The summary's receipt drops the repeat.
  await remind({ type: 'overflow', ...interval, early }, seconds);
  await table.put(key, {});
}

export const readFolded = (table: Table, interval: Interval): Promise<Folded[]> =>
  table.list(partition(interval), 'folded#', foldedSchema);

const earlySchema = z.object({ [NOTICES]: z.set(z.string()) });

/**
 * The holds of each summary that is due, under a name that is the same at every try. The first try fixes which holds a
 * cause's early summary has, so that the one at the interval's end has exactly the rest.
 */
export async function readSummaries(table: Table, due: Overflow): Promise<[name: string, holds: FoldedHold[]][]> {
  const pk = partition(due);
  const all = (await table.list(pk, 'held#', heldSchema)).map(({ held }) => held);
  const idOf = ({ runId, at }: FoldedHold) => `${runId}@${at}`;
  const summaries: [string, FoldedHold[]][] = [];
  for (const [cause, holds] of Map.groupBy(all, causeKeyOf)) {
    if (due.early && due.early !== cause) continue;
    const key = { pk, sk: `early#${cause}` };
    await table.put(key, { [NOTICES]: new Set(holds.map(idOf)) }, { text: `attribute_not_exists(#${NOTICES})` });
    const fixed = (await table.get(key, earlySchema))![NOTICES];
    const { early = [], rest } = Object.groupBy(holds, (hold) => (fixed.has(idOf(hold)) ? 'early' : 'rest'));
    summaries.push([`cause-${due.from}-${cause}`, early]);
    if (rest && !due.early) summaries.push([`cause-${due.from}-${cause}-rest`, rest]);
  }
  return summaries;
}
