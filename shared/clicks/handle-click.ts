import * as z from 'zod';
import { createOperations } from '../api/in-process.ts';
import { parseJson } from '../databricks/json.ts';
import { newToken } from '../ledger/ledger.ts';
import { stillHeldBy } from '../ledger/table.ts';
import { flagsOf } from '../notify/compose.ts';
import { buttonSchema } from '../notify/slack/buttons.ts';
import { identityOf, withMentions } from '../notify/slack/identity.ts';
import { markedUp } from '../notify/slack/layout.ts';
import type { SlackServices } from '../notify/slack/web-api.ts';
import type { Services } from '../services.ts';
import { maskSecrets } from '../text/secrets.ts';
import { withFlags } from '../text/shell.ts';
import { MINUTE } from '../util/clock.ts';
import { Conflict, Forbidden, InvalidInput, NotFound } from '../util/errors.ts';
import { answerList, askAboutGroup } from './answer-group.ts';
import { answerHold } from './answer-hold.ts';
import { requireApprover, type ApproverServices } from './approvers.ts';
import type { Click } from './click.ts';
import { postHolds } from './post-holds.ts';
import { say, sendReply, type Reply } from './reply.ts';

// pk               sk
// click#<digest>   taken

/** After this, whoever clicked has given up, and may have done something else about the run. */
const LONGEST_QUEUED_MS = 10 * MINUTE;

const REFUSALS = [Conflict, Forbidden, InvalidInput, NotFound];

/** A replay, or a click that the queue has brought back after a crash, which may have come after the answer was recorded. */
class Repeated extends Conflict {
  override message =
    'This click has been received before, and a click counts only once. If you had no reply to it, click again: if it was recorded, you will be told so.';
}

export interface ClickServices extends Services, ApproverServices, Pick<SlackServices, 'transport'> {}

const buttonOf = ({ value }: Click) => buttonSchema.safeParse(parseJson(value)).data;

/** Acts on a click at most once, and tells the person what came of it. They are there to click again. */
export async function handleClick(services: ClickServices, click: Click): Promise<void> {
  const { log } = services;
  const details = { user: click.userId, team: click.userTeamId, channel: click.channelId, button: click.value };
  const reply = await act(services, click).catch((error: Error) => {
    const isRefusal = REFUSALS.some((type) => error instanceof type);
    log.warn(isRefusal ? 'A click was refused' : 'A click failed', { ...details, error: maskSecrets(String(error)) });
    if (error instanceof Repeated) return say(error.message);
    const value = buttonOf(click);
    const flags = flagsOf(services, value && 'workspace' in value ? value.workspace : undefined);
    return say(
      isRefusal
        ? `Nothing was done. ${withFlags(error.message, flags)}`
        : 'tuckpoint could not finish with your answer. Click again: if it was recorded after all, you will be told so.',
    );
  });
  await sendReply(services, click, reply).catch((error: unknown) =>
    log.warn('A click could not be replied to', { ...details, error: maskSecrets(String(error)) }),
  );
}

async function act(services: ClickServices, click: Click): Promise<Reply> {
  const { ledger, clock, teamId } = services;
  const token = newToken();
  if (!(await ledger.table.put({ pk: `click#${click.id}`, sk: 'taken' }, { token }, stillHeldBy(undefined, token))))
    throw new Repeated();
  if (clock.now() - click.at > LONGEST_QUEUED_MS)
    throw new Conflict('Your click waited too long for its turn. If you still mean it, click again.');
  const value = buttonOf(click);
  if (!value) throw new InvalidInput('This is not a button that this version of tuckpoint knows.');
  if ('step' in value && value.step === 'cancel') return say('Cancelled. Nothing was done.');

  await requireApprover(services, click, value);
  const by = identityOf({ ...click, teamId });
  const operations = createOperations(services, { by, planTimeoutMs: 0 });
  if ('hold' in value) return answerHold(services, operations, value);
  if ('post' in value) return postHolds(services, value);
  if ('causes' in value) return askAboutGroup(services, operations, value);
  const { reply, done } = await answerList(services, operations, value);
  if (done) await tellChannel(services, click, `${by} ${done}`);
  return reply;
}

/** Most runs of a summary have no message of their own that could say who answered. */
async function tellChannel({ webApi, log }: ClickServices, { channelId }: Click, text: string): Promise<void> {
  const marked = withMentions(text);
  await webApi(
    'chat.postMessage',
    { channel: channelId, text: marked, blocks: [markedUp(marked)] },
    z.object({}),
  ).catch((error: unknown) =>
    log.warn('An answer could not be posted', { channel: channelId, error: maskSecrets(String(error)) }),
  );
}
