import type { ActionsBlock, Button } from '@slack/types';
import * as z from 'zod';
import { runRefSchema } from '../../model/runs/ids.ts';
import { ANSWER_NAMES, type Answer, type AnswerName, type Offer } from '../offer.ts';
import { pieces, plain } from './layout.ts';

const MAX_DIALOG_LENGTH = 300;

const placeSchema = z.object({ stack: z.string(), channel: z.string() });
/** Where a button was posted. Several stacks can post through one app, and only one of them gets its clicks. */
export type Place = z.infer<typeof placeSchema>;

/** What a button carries. It can sit in a channel through an upgrade, so fields may only be added. */
export const buttonSchema = z.object({
  ...placeSchema.shape,
  ...runRefSchema.shape,
  hold: z.string().min(1).max(64),
  answer: z.enum(ANSWER_NAMES),
  /** On the buttons of the private message that asks again. */
  step: z.enum(['confirm', 'cancel']).optional(),
});
export type ButtonValue = z.infer<typeof buttonSchema>;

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
  action_id: value.step ?? value.answer,
  text: plain(label),
  value: JSON.stringify(value),
  ...more,
});

/** Slack's own dialog, against a slip of the thumb. It is too small for a rollback, which the worker asks about. */
function dialog({ name, purpose, risky }: Answer, runId: string, isWhole: boolean): Button['confirm'] {
  const unseen = isWhole || name === 'reject' ? '' : ' This also waives the reasons that did not fit in the message.';
  return {
    title: plain(`Run ${runId}`),
    text: plain(pieces(`${purpose}.${unseen}`, MAX_DIALOG_LENGTH)[0]!),
    confirm: plain(LABELS[name]),
    deny: plain('Cancel'),
    style: risky ? 'danger' : 'primary',
  };
}

/** `isWhole`: the message shows all its evidence. Nobody may vouch for lines of code that it has lost. */
export function answerButtons(place: Place, { answers, ...hold }: Offer, isWhole: boolean): ActionsBlock {
  const elements = answers
    .filter(({ name }) => isWhole || name !== 'remember')
    .map((answer) =>
      button(
        LABELS[answer.name],
        { ...place, ...hold, answer: answer.name },
        {
          style: answer.risky ? 'danger' : undefined,
          confirm: answer.name === 'rollback' ? undefined : dialog(answer, hold.runId, isWhole),
        },
      ),
    );
  return { type: 'actions', elements };
}

export const confirmButtons = (label: string, value: ButtonValue): ActionsBlock => ({
  type: 'actions',
  elements: [
    button(label, { ...value, step: 'confirm' }, { style: 'danger' }),
    button('Cancel', { ...value, step: 'cancel' }),
  ],
});
