import pMap, { pMapSkip } from 'p-map';
import * as z from 'zod';
import type { Ledger } from '../../ledger/ledger.ts';
import { packed, unpack } from '../../ledger/packing.ts';
import { LEDGER_CONCURRENCY, UnreadableItem } from '../../ledger/table.ts';
import { isAnswerable } from '../../model/advice.ts';
import { alertIdOf, approvalOf } from '../../model/outcome.ts';
import { isIn } from '../../model/run-record.ts';
import { digest } from '../../util/digest.ts';
import { ignoring } from '../../util/errors.ts';
import { nameOf, type Destination } from '../destination.ts';
import { foldedHoldSchema, type FoldedHold, type HoldRef } from '../flood.ts';
import type { Queued } from '../queued.ts';
import { once } from '../receipts.ts';
import { causeSummary } from '../same-cause.ts';
import { awaitTurn } from '../spacing.ts';
import type { AlertServices } from './refresh.ts';
import { partition } from './stored.ts';

// A summary follows its holds, as an alert does its one. It is stored before its holds are read, so either its sending
// sees that the last has ended, or the news of that ending sees the summary.

// pk                       sk
// alert#<summary id>       summary
// alert#<subject digest>   in#<summary id>

const storedSchema = z.object({
  destination: z.string(),
  ref: z.string(),
  /** Its holds. */
  packed: z.instanceof(Uint8Array),
  closed: z.boolean().optional(),
});
const keyOf = (id: string) => ({ pk: `alert#${id}`, sk: 'summary' });

/** Unless the ledger shows that it has been answered or has ended. */
async function isOpen(ledger: Ledger, hold: HoldRef): Promise<boolean> {
  const record = await ledger.record(hold).catch(ignoring(UnreadableItem));
  const outcome = record?.outcome;
  if (!outcome) return true;
  if (!isAnswerable(outcome) || (hold.alertId && alertIdOf(outcome) !== hold.alertId)) return false;
  return !isIn('following', record) || !approvalOf(outcome, record.approval);
}

/** Without those whose hold has ended while they waited for a summary. */
export async function stillOpen<T>(
  ledger: Ledger,
  all: readonly T[],
  holdOf: (one: T) => HoldRef | undefined,
): Promise<T[]> {
  const check = async (one: T) => {
    const hold = holdOf(one);
    return !hold || (await isOpen(ledger, hold)) ? one : pMapSkip;
  };
  return pMap(all, check, { concurrency: LEDGER_CONCURRENCY });
}

/** Sends it once under its name. */
export async function sendSummary(
  services: AlertServices,
  to: Destination,
  { name, receiver, holds: all }: { name: string; receiver: string; holds: readonly FoldedHold[] },
): Promise<void> {
  const { ledger } = services;
  const id = digest(name, receiver);
  await once(services, name, receiver, async () => {
    const holds = await stillOpen(ledger, all, (hold) => hold);
    if (holds.length === 0) return;
    const message = causeSummary(services, holds);
    if (to.summaries) {
      const link = ({ workspace, runId }: FoldedHold) =>
        ledger.table.put({ pk: partition({ workspace, runId }), sk: `in#${id}` }, { id });
      await pMap(holds, link, { concurrency: LEDGER_CONCURRENCY });
    }
    await awaitTurn(services, to);
    if (!to.summaries) return to.send(message);
    const ref = await to.summaries.post(message);
    // Only the oldest's error is shown, and thousands of them might not fit in an item.
    const kept = holds
      .toSorted((a, b) => a.at - b.at)
      .map((hold, index) => (index > 0 ? { ...hold, error: '' } : hold));
    await ledger.table.put(keyOf(id), { destination: nameOf(to), ref, ...packed(kept) });
  });
  if (to.summaries) await closeIfEnded(services, id);
}

/** Closes the summaries whose last open hold `queued` may have ended. */
export async function closeSummaries(services: AlertServices, queued: Queued): Promise<void> {
  const isNews = queued.type === 'refresh' || queued.type === 'outcome';
  if (!isNews || !queued.runId || !services.destinations.some(({ summaries }) => summaries)) return;
  const { workspace, runId } = queued;
  const links = await services.ledger.table.list(partition({ workspace, runId }), 'in#', z.object({ id: z.string() }));
  for (const { id } of links) await closeIfEnded(services, id);
}

async function closeIfEnded(services: AlertServices, id: string): Promise<void> {
  const { ledger, destinations } = services;
  const stored = await ledger.table.get(keyOf(id), storedSchema);
  const to = destinations.find((one) => nameOf(one) === stored?.destination);
  if (!stored || stored.closed || !to?.summaries) return;
  const holds = z.array(foldedHoldSchema).parse(unpack(stored.packed));
  // Holds are answered oldest first, so one read usually settles it.
  for (const hold of holds.toReversed()) if (await isOpen(ledger, hold)) return;
  await awaitTurn(services, to);
  await to.summaries.close(stored.ref, causeSummary(services, holds));
  await ledger.table.update(keyOf(id), { closed: true });
}
