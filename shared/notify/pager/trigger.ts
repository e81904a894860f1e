import * as z from 'zod';
import { findingOf, lastingFindings, needsPerson, toldHeadingOf } from '../../model/advice.ts';
import { causeOf } from '../../model/hold-cause.ts';
import type { Notice, OutageNotice, OutcomeNotice, LongRunNotice } from '../../model/notice.ts';
import { DEFAULT_SETTINGS, resolvePolicy } from '../../policy/resolve.ts';
import type { Services } from '../../services.ts';
import { digest } from '../../util/digest.ts';
import type { Alert } from '../alerts/alert.ts';
import { command, compose, step, type Sender } from '../compose.ts';
import { nameOf, type Destination } from '../destination.ts';
import { MESSAGES_AN_INTERVAL, INTERVAL_MS, intervalOf, admit } from '../flood.ts';
import type { Message } from '../message.ts';
import { join, leave } from './group.ts';
import type { Trigger, Urgency } from './pager.ts';

// What pages, how urgently, and what shares an alert.

interface PagingServices extends Sender, Pick<Services, 'ledger' | 'policy'> {}

type PagedNotice = OutcomeNotice | OutageNotice | LongRunNotice;

/** Whether something is wrong now. Advice and news of a hold can wait for the morning. */
export function isPaged(notice: Notice): notice is PagedNotice {
  if (notice.type !== 'outcome') return notice.type === 'long-run' || (notice.type === 'outage' && needsPerson(notice));
  const { outcome } = notice;
  // Its hold has paged already, for as long as it could be answered.
  if (outcome.kind === 'expired') return lastingFindings(outcome).length > 0;
  return needsPerson(notice) && findingOf(outcome)?.code !== 'keep-setting';
}

function urgencyOf({ policy }: PagingServices, notice: PagedNotice): Urgency {
  // It is only a guess that the run hangs.
  if (notice.type === 'long-run') return 'low';
  const job = notice.type === 'outcome' && notice.job;
  return job ? resolvePolicy(policy, job, notice).urgency : (policy.defaults?.urgency ?? DEFAULT_SETTINGS.urgency);
}

const groupingSchema = z.object({ key: z.string(), urgency: z.enum(['high', 'low']), overflows: z.boolean() });
type Grouping = z.infer<typeof groupingSchema>;

/**
 * Finds the alert that a notice belongs in: the one that `name` stands for or, past the flood limit, the one that `rest`
 * does. The interval is that of the notice, so that every try finds the same.
 */
async function groupingOf(
  services: PagingServices,
  to: Destination,
  notice: PagedNotice,
  name: unknown,
  rest: string,
): Promise<Grouping> {
  const { ledger, stackName, workspaces } = services;
  const urgency = urgencyOf(services, notice);
  // Each urgency has its own limit, so that a flood of low ones never hides a high one.
  const interval = intervalOf(`${nameOf(to)}#${urgency}`, notice.at);
  // Stacks of one name, in two accounts, can page one service.
  const keyOf = (...what: unknown[]) => digest(stackName, workspaces[0]?.host, interval.destination, ...what);
  const own = keyOf(notice.workspace, name);
  const overflows = notice.type !== 'outage' && !(await admit(ledger.table, interval, own));
  return { key: overflows ? keyOf(rest, interval.from) : own, urgency, overflows };
}

const SHARED =
  'Runs that are held for the same cause at about the same time share this alert, and its log has them. It resolves ' +
  'itself when the last of the holds ends.';
const LASTING = 'This alert does not resolve itself.';
const OVERFLOW = `Over ${MESSAGES_AN_INTERVAL} alerts were due in ten minutes, so the rest share this one, and its log has them.`;

function triggerOf(
  sender: Sender,
  { workspace }: PagedNotice,
  message: Message,
  { urgency, overflows }: Grouping,
  { sharesCause, lasts }: { sharesCause?: boolean; lasts?: boolean },
): Trigger {
  const title = overflows ? `More runs need a person. ${message.title}` : message.title;
  // The alert of a flood is shared between workspaces.
  const list = step('To list the runs', command(sender, 'status', overflows ? undefined : workspace));
  const sharing = overflows ? [OVERFLOW, list] : sharesCause ? [SHARED, list] : [];
  const actions = [...message.actions, ...sharing, ...(lasts ? [LASTING] : [])];
  return { urgency, source: workspace, message: { ...message, title, actions } };
}

// pk               sk
// alert#<digest>   burst

/**
 * Names the holds of one cause that come within an interval's length of the first. No longer than that, since yesterday's
 * acknowledged alert must not swallow today's page.
 */
async function burstOf(services: PagingServices, to: Destination, notice: OutcomeNotice): Promise<unknown> {
  const { table } = services.ledger;
  const { workspace, outcome, at } = notice;
  const { cause } = causeOf(outcome);
  const key = { pk: `alert#${digest(nameOf(to), urgencyOf(services, notice), workspace, cause)}`, sk: 'burst' };
  const isOver = {
    text: 'attribute_not_exists(#since) OR #since <= :long_ago',
    values: { long_ago: at - INTERVAL_MS },
  };
  if (await table.put(key, { since: at }, isOver)) return [cause, at];
  const { since } = (await table.get(key, z.object({ since: z.number() })))!;
  // A notice that is delivered late may be from long before the present burst.
  return [cause, since - at < INTERVAL_MS ? since : intervalOf('', at).from];
}

/** Keeps a pager's alert open for as long as a hold or an outage is. */
export async function showOnPager(services: PagingServices, to: Destination, alert: Alert): Promise<void> {
  const { id, notice, message, state, ref, keep } = alert;
  const { table } = services.ledger;
  let grouping = ref === undefined ? undefined : groupingSchema.parse(JSON.parse(ref));
  // With no grouping kept, no try has got as far as a trigger.
  if (state.status !== 'open') return grouping && leave(table, to.pager!, grouping.key, id);

  const isHold = notice.type === 'outcome';
  if (!grouping) {
    const name = isHold ? await burstOf(services, to, notice) : notice.id;
    grouping = await groupingOf(services, to, notice, name, 'holds');
    await keep(JSON.stringify(grouping));
  }
  await join(
    table,
    to.pager!,
    grouping.key,
    id,
    triggerOf(services, notice, message, grouping, { sharesCause: isHold }),
  );
}

/** Opens an alert for what no hold tracks. Only a person can say that it has been dealt with. */
export async function pageOnce(
  services: PagingServices,
  to: Destination,
  notice: OutcomeNotice | LongRunNotice,
): Promise<void> {
  const grouping = await groupingOf(services, to, notice, [notice.runId, toldHeadingOf(notice)], 'outcomes');
  await to.pager!.trigger(
    `tuckpoint-${grouping.key}`,
    triggerOf(services, notice, compose(services, notice), grouping, { lasts: true }),
  );
}
