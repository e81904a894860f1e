import * as z from 'zod';
import type { Table } from '../ledger/table.ts';
import { MINUTE, SECOND } from '../util/clock.ts';
import { digest } from '../util/digest.ts';
import { DELIVERY_SECONDS } from './destination.ts';
import type { Overflow, Refresh } from './queued.ts';

// pk                                sk
// messages#<destination>#<period>   sent
//                                   folded#<notice digest>
//                                   reminder

const foldedSchema = z.object({ heading: z.string() });
const PLACES = 'notices';
/** All that these items hold. */
export const FLOOD_ATTRIBUTES = [PLACES, ...Object.keys(foldedSchema.shape)];

const PERIOD_MS = 10 * MINUTE;
export const MESSAGES_A_PERIOD = 10;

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
  const pk = partition(period);
  await table.put({ pk, sk: `folded#${digest(id)}` }, { heading });
  if (await table.get({ pk, sk: 'reminder' }, z.object({}))) return;
  // Queued before it is marked, so a crash repeats it. The summary's receipt drops the repeat.
  await remind({ type: 'overflow', ...period }, Math.ceil((period.from + PERIOD_MS - now) / SECOND) + DELIVERY_SECONDS);
  await table.put({ pk, sk: 'reminder' }, {});
}

export const readFolded = async (table: Table, period: Period): Promise<string[]> =>
  (await table.list(partition(period), 'folded#', foldedSchema)).map(({ heading }) => heading);
