import type { ActionsBlock, Button } from '@slack/types';
import * as z from 'zod';
import { causeSchema } from '../../model/hold-cause.ts';
import { runRefSchema, workspaceNameSchema } from '../../model/runs/ids.ts';
import { oneLine } from '../../text/plain.ts';
import type { Message } from '../message.ts';
import { ANSWER_NAMES, type OfferedAnswer, type AnswerName, type Offer } from '../offer.ts';
import { pieces, plain } from './layout.ts';

const MAX_DIALOG_LENGTH = 300;
const MAX_VALUE_LENGTH = 2000;

const channelRefSchema = z.object({ stack: z.string(), channel: z.string() });
/** Where a button was posted. Several stacks can post through one app, and only one of them gets its clicks. */
export type ChannelRef = z.infer<typeof channelRefSchema>;

/** On the buttons of a private message that asks again. */
const stepSchema = z.enum(['confirm', 'cancel']).optional();

const holdButtonSchema = channelRefSchema.extend({
  ...runRefSchema.shape,
  hold: z.string().min(1).max(64),
  answer: z.enum(ANSWER_NAMES),
  step: stepSchema,
});
export type HoldButton = z.infer<typeof holdButtonSchema>;

/** On a summary of many holds. It only ever leads to a question. */
const groupButtonSchema = channelRefSchema.extend({
  workspace: workspaceNameSchema,
  causes: z.array(causeSchema).min(1),
  answer: z.enum(['approve', 'reject']),
});
export type GroupButton = z.infer<typeof groupButtonSchema>;

/** On that question. `list` names the holds that it counted. */
const listButtonSchema = channelRefSchema.extend({ list: z.string(), step: stepSchema });
export type ListButton = z.infer<typeof listButtonSchema>;

/** On a message that stands for holds which have none of their own. It has the next few posted. */
const postButtonSchema = channelRefSchema.extend({
  post: z.literal(true),
  workspace: workspaceNameSchema.optional(),
  cause: causeSchema.optional(),
});
export type PostButton = z.infer<typeof postButtonSchema>;

/** About as many as a person reads at a sitting. Each takes a second to post. */
export const HOLDS_A_CLICK = 5;

/** What a button carries. It can sit in a channel through an upgrade, so fields may only be added. */
export const buttonSchema = z.union([holdButtonSchema, groupButtonSchema, listButtonSchema, postButtonSchema]);
type ButtonValue = z.infer<typeof buttonSchema>;

/** A label is cut at about 30 characters. */
const LABELS: Record<AnswerName, string> = {
  rollback: 'Roll back and repair…',
  remedy: 'Approve with the remedy',
  approve: 'Approve',
  remember: 'Approve and remember',
  reject: 'Reject',
};

const button = (label: string, value: ButtonValue, more: Partial<Button> = {}): Button => ({
  type: 'button',
  action_id: label,
  text: plain(label),
  value: JSON.stringify(value),
  ...more,
});

/** Slack's own dialog, against a slip of the thumb. It is too small for a rollback, which the worker asks about. */
function dialog(answer: OfferedAnswer, runId: string, isWhole: boolean): Button['confirm'] {
  const { name, purpose, risky, otherRisks } = answer;
  const accepted = otherRisks.length > 0 ? ` The repair ${otherRisks.join('; it ')}.` : '';
  const unseen = isWhole || name === 'reject' ? '' : ' This also waives the reasons that did not fit in the message.';
  return {
    title: plain(`Run ${runId}`),
    text: plain(pieces(oneLine(`${purpose}.${unseen}${accepted}`, MAX_DIALOG_LENGTH), MAX_DIALOG_LENGTH)[0]!),
    confirm: plain(LABELS[name]),
    deny: plain('Cancel'),
    style: risky ? 'danger' : 'primary',
  };
}

/** `isWhole`: the message shows all its evidence. Nobody may vouch for lines of code that it has lost. */
export function answerButtons(postedIn: ChannelRef, { answers, ...hold }: Offer, isWhole: boolean): ActionsBlock {
  const elements = answers
    .filter(({ name }) => isWhole || name !== 'remember')
    .map((answer) =>
      button(
        LABELS[answer.name],
        { ...postedIn, ...hold, answer: answer.name },
        {
          style: answer.risky ? 'danger' : undefined,
          confirm: answer.name === 'rollback' ? undefined : dialog(answer, hold.runId, isWhole),
        },
      ),
    );
  return { type: 'actions', elements };
}

/** Without any whose causes would not fit in it. */
export function summaryButtons(postedIn: ChannelRef, { group, folded }: Message): ActionsBlock[] {
  const value = group && { ...postedIn, workspace: group.workspace, causes: group.causes };
  const elements = [
    ...(value && group.approvable > 0 ? [button('Approve all…', { ...value, answer: 'approve' })] : []),
    ...(value ? [button('Reject all…', { ...value, answer: 'reject' })] : []),
    ...(folded ? [button('Answer one by one', { ...postedIn, ...folded, post: true })] : []),
  ].filter((one) => one.value!.length <= MAX_VALUE_LENGTH);
  return elements.length > 0 ? [{ type: 'actions', elements }] : [];
}

export const confirmButtons = (label: string, value: HoldButton | ListButton): ActionsBlock => ({
  type: 'actions',
  elements: [
    button(label, { ...value, step: 'confirm' }, { style: 'danger' }),
    button('Cancel', { ...value, step: 'cancel' }),
  ],
});
