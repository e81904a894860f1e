import { isTold, needsPerson, toldHeadingOf } from '../model/advice.ts';
import type { Notice, OutcomeNotice } from '../model/notice.ts';
import { DEFAULT_SETTINGS, resolvePolicy } from '../policy/resolve.ts';
import type { Policy } from '../policy/schema.ts';
import type { Services } from '../services.ts';
import { count } from '../text/phrases.ts';
import { maskSecrets } from '../text/secrets.ts';
import { putEvents, type EventBus } from './adapters/eventbridge.ts';
import { opensAlert } from './alerts/alert.ts';
import { hasAlert, refreshAlert, refreshAlerts } from './alerts/refresh.ts';
import { closeSummaries, sendSummary, stillOpen } from './alerts/summaries.ts';
import { compose, messageIdOf, overflowMessage, type Sender } from './compose.ts';
import { DEFAULT_CHANNEL, nameOf, NotDelivered, type Destination } from './destination.ts';
import { fold, foldIfRepeated, intervalOf, readFolded, readSummaries, admit, type Remind } from './flood.ts';
import type { Message } from './message.ts';
import { tellPager } from './pager/tell.ts';
import type { Overflow, Queued } from './queued.ts';
import { once, UnderWay } from './receipts.ts';
import { foldedHoldOf } from './same-cause.ts';
import { awaitTurn } from './spacing.ts';

export interface DeliveryServices extends Sender, Pick<Services, 'clock' | 'log' | 'ledger' | 'policy'> {
  destinations: readonly Destination[];
  bus: EventBus;
  remind: Remind;
  measure: (metric: 'RunsRepaired' | 'RunsNeedingAPerson' | 'DeliveriesFailed') => void;
}

type Attempt = (receiver: string, work: Promise<unknown>) => Promise<unknown>;

/** One receiver's failure stops no other. It is logged and counted, and thrown once all have been tried. */
export async function attemptAll(
  services: DeliveryServices,
  notice: string,
  tellAll: (attempt: Attempt) => Promise<unknown>,
): Promise<void> {
  const failures: unknown[] = [];
  const attempt: Attempt = (receiver, work) =>
    work.catch((error: unknown) => {
      failures.push(error);
      if (error instanceof UnderWay) return;
      services.measure('DeliveriesFailed');
      services.log.warn('A delivery failed', { notice, receiver, error: maskSecrets(String(error)) });
    });
  await tellAll(attempt);
  if (failures.length === 0) return;
  const waits = failures.map((error) => (error instanceof NotDelivered && error.retryAfterMs) || 0);
  throw new NotDelivered(`${count(failures.length, 'receiver')} did not get it.`, Math.max(...waits));
}

/** Tells every receiver that has not been told. */
export const deliver = (services: DeliveryServices, queued: Queued): Promise<void> =>
  attemptAll(services, 'id' in queued ? queued.id : queued.type, async (attempt) => {
    // First, so that the end of one hold is shown before the next.
    await attempt('alerts', refreshAlerts(services, queued, attempt));
    await attempt('summaries', closeSummaries(services, queued));
    if (queued.type === 'overflow') await attempt(queued.destination, sumUp(services, queued));
    else if (queued.type !== 'refresh') {
      const messages = route(services, queued).map((to) =>
        attempt(nameOf(to), (to.pager ? tellPager : tell)(services, to, queued)),
      );
      await Promise.all([attempt('events', publish(services, queued)), ...messages]);
    }
  });

function route({ destinations, policy }: DeliveryServices, notice: Notice): Destination[] {
  if (!isTold(notice)) return [];
  const channels = notice.type === 'outage' ? [DEFAULT_CHANNEL] : channelsOf(policy, notice);
  // A notice that only says that a hold has ended is no news where its alert says so.
  return destinations.filter(({ channel, show }) => channels.includes(channel) && (!show || needsPerson(notice)));
}

export const channelsOf = (policy: Policy, { job, workspace }: Pick<OutcomeNotice, 'job' | 'workspace'>) =>
  job ? resolvePolicy(policy, job, { workspace }).notify : (policy.defaults?.notify ?? DEFAULT_SETTINGS.notify);

function tell(services: DeliveryServices, destination: Destination, notice: Notice): Promise<boolean> {
  const { ledger, clock, remind } = services;
  return once(services, messageIdOf(notice), nameOf(destination), async () => {
    const now = clock.now();
    const interval = intervalOf(nameOf(destination), now);
    // An outage explains a flood, so it is never folded into one.
    const isAlert = destination.show && opensAlert(notice);
    // Nor is news of an alert that the destination has already.
    const isKnown = isAlert && (await hasAlert(services, destination, notice));
    const held = isKnown ? undefined : foldedHoldOf(notice);
    if (held && (await foldIfRepeated(ledger.table, interval, { id: notice.id, held }, now, remind))) return;
    if (notice.type !== 'outage' && !isKnown && !(await admit(ledger.table, interval, notice.id)))
      await fold(ledger.table, interval, { id: notice.id, heading: toldHeadingOf(notice), hold: held }, now, remind);
    else if (isAlert) await refreshAlert(services, destination, notice);
    else await send(services, destination, compose(services, notice));
  });
}

async function sumUp(services: DeliveryServices, overflow: Overflow): Promise<void> {
  const { destinations, ledger } = services;
  // A deployment may have removed the destination since.
  const destination =
    destinations.find((one) => nameOf(one) === overflow.destination) ??
    destinations.find(({ channel }) => channel === DEFAULT_CHANNEL)!;
  for (const [name, holds] of await readSummaries(ledger.table, overflow))
    await sendSummary(services, destination, { name, receiver: overflow.destination, holds });
  const folded = overflow.early ? [] : await readFolded(ledger.table, overflow);
  const others = await stillOpen(ledger, folded, ({ hold }) => hold);
  if (others.length === 0) return;
  await once(services, `overflow-${overflow.from}`, overflow.destination, () =>
    send(services, destination, overflowMessage(services, overflow.from, others)),
  );
}

export async function send(services: DeliveryServices, destination: Destination, message: Message): Promise<void> {
  await awaitTurn(services, destination);
  await destination.send(message);
}

async function publish(services: DeliveryServices, notice: Notice): Promise<void> {
  const isFirstDelivery = await once(services, notice.id, 'events', (progress) =>
    putEvents(services, notice, progress),
  );
  if (!isFirstDelivery || notice.type !== 'outcome') return;
  if (needsPerson(notice)) services.measure('RunsNeedingAPerson');
  else if (notice.outcome.kind === 'succeeded' && notice.repairs > 0) services.measure('RunsRepaired');
}
