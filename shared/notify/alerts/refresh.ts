import { newToken } from '../../ledger/ledger.ts';
import { packed, unpack } from '../../ledger/packing.ts';
import { stillHeldBy } from '../../ledger/table.ts';
import { noticeSchema } from '../../model/notice.ts';
import { alertIdOf } from '../../model/outcome.ts';
import type { Services } from '../../services.ts';
import { withFlags } from '../../text/shell.ts';
import { SECOND } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { compose, flagsOf, type Sender } from '../compose.ts';
import { DELIVERY_SECONDS, nameOf, type Destination } from '../destination.ts';
import type { Remind } from '../flood.ts';
import { showOnPager } from '../pager/trigger.ts';
import type { Queued, Subject } from '../queued.ts';
import { UnderWay } from '../receipts.ts';
import { awaitTurn } from '../spacing.ts';
import { opensAlert, type AlertNotice } from './alert.ts';
import { readState } from './state.ts';
import { alertKey, readAlerts, storedAlertSchema, type StoredAlert } from './stored.ts';

// Alerts are level-triggered. Whatever arrives only says which to look at, and the receiver is then made to show what the
// ledger says. Three things make that right in any order:
// - An alert is stored before its state is read, and a state is stored before anything is queued about it. So either the
//   opening sees the change, or the change's refresh sees the alert.
// - One delivery at a time shows an alert, and it reads the state only once it has its turn.
// - A try that dies leaves the alert marked as not shown, and the queue brings its message back.

interface ShowingServices extends Sender, Pick<Services, 'clock' | 'ledger' | 'policy'> {}

export interface AlertServices extends ShowingServices {
  destinations: readonly Destination[];
  remind: Remind;
}

/** A rival usually needs one request, so waiting for it is quicker than going back to the queue. */
const PAUSES_MS = [200, 800, 2000, 5000];

/** A brake that no run waits for lapses with no notice, so an open outage is looked at this often. */
const OUTAGE_CHECK_SECONDS = 600;

const subjectOf = (notice: AlertNotice): Subject =>
  notice.type === 'outage'
    ? { workspace: notice.workspace, cause: notice.cause }
    : { workspace: notice.workspace, runId: notice.runId };

const idOf = (notice: AlertNotice): string =>
  digest(subjectOf(notice), notice.type === 'outage' ? notice.id : alertIdOf(notice.outcome));

const noticeIn = (stored: StoredAlert) => noticeSchema.parse(unpack(stored.packed)) as AlertNotice;

const keyOf = (to: Destination, notice: AlertNotice) =>
  alertKey(subjectOf(notice), { id: idOf(notice), destination: nameOf(to) });

export const hasAlert = async ({ ledger }: ShowingServices, to: Destination, notice: AlertNotice): Promise<boolean> =>
  (await ledger.table.get(keyOf(to, notice), storedAlertSchema)) !== undefined;

/** As `hasAlert`, but not one whose first message has yet to go through. */
export const isShown = async ({ ledger }: ShowingServices, to: Destination, notice: AlertNotice): Promise<boolean> =>
  (await ledger.table.get(keyOf(to, notice), storedAlertSchema))?.shownStatus !== undefined;

/**
 * Refreshes the alerts that `queued` may be news of, but for the one that it opens. They are seen to their end where they
 * were opened, whatever the policy says of channels by then. `attempt` keeps one's failure from stopping another.
 */
export async function refreshAlerts(
  services: AlertServices,
  queued: Queued,
  attempt: (receiver: string, work: Promise<unknown>) => Promise<unknown>,
): Promise<void> {
  const destinations = services.destinations.filter(({ show, pager }) => show ?? pager);
  const isNews = queued.type === 'refresh' || queued.type === 'outcome' || queued.type === 'outage';
  if (!isNews || destinations.length === 0) return;
  const subject = queued.type === 'refresh' ? queued : subjectOf(queued);
  const opened = queued.type !== 'refresh' && opensAlert(queued) ? idOf(queued) : undefined;
  const unended = (await readAlerts(services.ledger.table, subject)).filter((one) => one.shownStatus !== 'ended');
  await Promise.all(
    unended.flatMap((stored) => {
      const to = stored.id !== opened && destinations.find((one) => nameOf(one) === stored.destination);
      return to ? attempt(stored.destination, refreshAlert(services, to, noticeIn(stored))) : [];
    }),
  );
  if (subject.cause === undefined) return;
  const isUnended = unended.some(({ destination }) => destinations.some((one) => nameOf(one) === destination));
  if (opened || (queued.type === 'refresh' && isUnended))
    await services.remind({ type: 'refresh', ...subject }, OUTAGE_CHECK_SECONDS);
}

/** Makes the destination show the alert of `given` as it stands now, storing it first if it is new. */
export async function refreshAlert(services: ShowingServices, to: Destination, given: AlertNotice): Promise<void> {
  for (const pauseMs of PAUSES_MS) {
    if (await tryToRefresh(services, to, given)) return;
    await services.clock.sleep(pauseMs);
  }
  if (!(await tryToRefresh(services, to, given))) throw new UnderWay('Another delivery of its alert is under way.');
}

/** Returns `false` if it is a rival's turn. */
async function tryToRefresh(services: ShowingServices, to: Destination, given: AlertNotice): Promise<boolean> {
  const { ledger, clock } = services;
  const names = { id: idOf(given), destination: nameOf(to) };
  const key = keyOf(to, given);
  const earlier = await ledger.table.get(key, storedAlertSchema);
  if (earlier?.shownStatus === 'ended') return true;
  if (earlier && clock.now() < earlier.busyUntil) return false;

  const known = earlier && noticeIn(earlier);
  const notice = known && known.at >= given.at ? known : given;
  const token = newToken();
  const busyUntil = clock.now() + DELIVERY_SECONDS * SECOND;
  const taken = { ...earlier, ...names, ...packed(notice), token, busyUntil, shownDigest: undefined };
  if (!(await ledger.table.put(key, taken, stillHeldBy(earlier?.token, token)))) return false;

  const save = (changes: Partial<StoredAlert>) => ledger.table.update(key, changes, stillHeldBy(token, token));
  // A new token, or a rival that read the item during this turn could write it back as it was then.
  const release = (changes?: Partial<StoredAlert>) => {
    const next = newToken();
    return ledger.table.update(key, { ...changes, busyUntil: 0, token: next }, stillHeldBy(token, next));
  };
  try {
    const read = await readState(ledger, notice, clock.now());
    const state = 'text' in read ? { ...read, text: withFlags(read.text, flagsOf(services, notice.workspace)) } : read;
    const shownDigest = digest(notice.id, state.status, state.status === 'open' || state.text);
    if (shownDigest !== earlier?.shownDigest) {
      const { ref, shownStatus: status, shownNotice: noticeId = '' } = earlier ?? {};
      const keep = (kept: string) => save({ ref: kept });
      const shown = status && { status, noticeId };
      await awaitTurn(services, to);
      const alert = { id: names.id, notice, message: compose(services, notice), state, shown, ref, keep };
      await (to.show ? to.show(alert) : showOnPager(services, to, alert));
    }
    await release({ shownDigest, shownStatus: state.status, shownNotice: notice.id });
    return true;
  } catch (error) {
    await release();
    throw error;
  }
}
