import pMap from 'p-map';
import { openHold } from '../api/hold.ts';
import { readViews } from '../ledger/archive.ts';
import { LEDGER_CONCURRENCY } from '../ledger/table.ts';
import { causeOf } from '../model/hold-cause.ts';
import { outcomeNoticeOf, type OutcomeNotice } from '../model/notice.ts';
import { isShown, refreshAlert } from '../notify/alerts/refresh.ts';
import { HOLDS_A_CLICK, type PostButton } from '../notify/slack/buttons.ts';
import { slackAppDestinations } from '../notify/slack/destination.ts';
import type { Services } from '../services.ts';
import { count } from '../text/phrases.ts';
import { Conflict } from '../util/errors.ts';
import { notifies, type ApproverServices } from './approvers.ts';
import { say, type Reply } from './reply.ts';

/** Gives the oldest holds that a flood left without a message one each, which has buttons and follows its run. */
export async function postHolds(services: Services & ApproverServices, value: PostButton): Promise<Reply> {
  const { channels, stackName, webApi, workspaces } = services;
  const to = slackAppDestinations(channels, stackName, webApi).find(({ channel }) => channel === value.channel)!;
  const names = value.workspace === undefined ? workspaces.map(({ name }) => name) : [value.workspace];
  const held = (await Promise.all(names.map((name) => heldIn(services, name, value)))).flat();
  const isPosted = await pMap(held, (notice) => isShown(services, to, notice), { concurrency: LEDGER_CONCURRENCY });
  const unposted = held.filter((_notice, index) => !isPosted[index]).sort((a, b) => a.at - b.at);
  if (unposted.length === 0) throw new Conflict('Each of these that is still held has a message of its own.');

  const next = unposted.slice(0, HOLDS_A_CLICK);
  for (const notice of next) await refreshAlert(services, to, await withTasks(services, notice));
  const left = unposted.length - next.length;
  const more = left > 0 ? ` For the other ${left}, click again.` : '';
  return say(`${count(next.length, 'hold')} posted to the channel.${more}`);
}

async function heldIn(services: Services, workspace: string, { channel, cause }: PostButton): Promise<OutcomeNotice[]> {
  const { ledger, clock } = services;
  const runIds = (await ledger.queue('held', workspace)).keys();
  const read = (runId: string) => ledger.record({ workspace, runId });
  return (await pMap(runIds, read, { concurrency: LEDGER_CONCURRENCY })).flatMap((record) => {
    const hold = openHold(record, clock.now());
    const isMeant = hold && notifies(services, record, channel) && (!cause || causeOf(hold).cause === cause);
    return isMeant ? outcomeNoticeOf(record!, hold, []) : [];
  });
}

/** The notice that was queued is gone, so they are taken from what the decision saw. */
async function withTasks({ ledger }: Services, notice: OutcomeNotice): Promise<OutcomeNotice> {
  const view = (await readViews(ledger.table, notice)).findLast(({ failure }) => failure === notice.outcome.failure);
  const tasks = (view?.tasks ?? [])
    .filter(({ ending }) => ending === 'failed' || ending === 'blocked')
    .map(({ key, ending, attemptCount, attempts }) => ({
      key,
      ending,
      attempts: attemptCount,
      taskRunId: attempts.at(-1)?.id ?? '',
    }));
  return { ...notice, tasks };
}
