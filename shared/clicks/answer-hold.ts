import { holdNamed } from '../api/hold.ts';
import type { Operations } from '../api/operations.ts';
import type { ApprovalRequest } from '../api/operations/approve.ts';
import { describeOffer } from '../decide/rollback/describe.ts';
import type { Outcome } from '../model/outcome.ts';
import { STALE_READERS, type Reason } from '../model/reasons.ts';
import { flagsOf, reasonParagraph, type Sender } from '../notify/compose.ts';
import { inert } from '../notify/message.ts';
import { offerOf, type AnswerName } from '../notify/offer.ts';
import { answeredBy, worstRiskOf } from '../notify/risks.ts';
import { confirmButtons, type HoldButton } from '../notify/slack/buttons.ts';
import { fitsWhole, slackPayload } from '../notify/slack/layout.ts';
import { findWorkspace, type Services } from '../services.ts';
import { Conflict, Forbidden } from '../util/errors.ts';
import { notifies } from './approvers.ts';
import { say, type Reply } from './reply.ts';

/** The flags of `tuckpoint approve`. */
const APPROVALS: Record<Exclude<AnswerName, 'reject'>, ApprovalRequest> = {
  approve: {},
  rollback: { rollback: true },
  remedy: { choices: { remedy: true } },
  remember: { remember: true },
};

/** Carries out an approver's click on a hold's message. */
export async function answerHold(
  services: Services & Sender,
  operations: Operations,
  value: HoldButton,
): Promise<Reply> {
  const { workspace, runId, channel, answer, step } = value;
  const run = { workspace, runId };
  const { allowsRollback } = findWorkspace(services.workspaces, workspace);
  const record = await services.ledger.record(run);
  if (!notifies(services, record, channel))
    throw new Forbidden(`The job of run ${runId} does not notify this channel, so it cannot be answered here.`);
  const hold = holdNamed(runId, record, value.hold, services.clock.now());
  if (!offerOf(run, hold, allowsRollback).answers.some(({ name }) => name === answer))
    throw new Conflict(`That is no longer on offer for run ${runId}.`);

  if (answer === 'reject') {
    await operations.reject(run, { hold: hold.id });
    return say(`You rejected a repair of run ${runId}. It stays failed.`);
  }
  if (answer === 'rollback' && step !== 'confirm') return askAboutRollback(value, hold, flagsOf(services, workspace));
  const { remembered = [] } = await operations.approve(run, { ...APPROVALS[answer], hold: hold.id });
  const what = answer === 'rollback' ? 'a rollback and a repair' : 'a repair';
  const vouched = remembered.map(({ id, task }) => `\nRemembered for ${task} until its code changes, as ${id}.`);
  return say(`You approved ${what} of run ${runId}. It is checked once more, and then goes ahead.${vouched.join('')}`);
}

/** Shows all that would be undone, what has read it, and every other reason that the same answer waives. */
function askAboutRollback(value: HoldButton, hold: Outcome, flags: string[]): Reply {
  const paragraphOf = (reason: Reason) => reasonParagraph(reason, flags);
  const reasons = answeredBy(hold);
  const risk = worstRiskOf(hold, { rollback: true });
  const question = {
    title: `Roll back, then repair run ${value.runId}?`,
    evidence: [
      ...reasons.flatMap(({ rollback }) => (rollback ? inert(describeOffer(rollback)) : [])),
      ...hold.reasons.filter(({ code }) => code === 'readers' || code === STALE_READERS).map(paragraphOf),
      ...reasons.filter(({ rollback }) => !rollback).map((reason) => `Also waived. ${paragraphOf(reason)}`),
      ...(risk ? [`Even after the rollback, the repair ${risk}.`] : []),
      'Each table is checked again first. Nothing happens unless you confirm.',
    ],
    actions: [],
  };
  const additions = { below: [confirmButtons('Roll back and repair', value)] };
  if (fitsWhole(question, additions)) return slackPayload(question, additions);
  throw new Conflict(
    `This rollback is too large to show whole in Slack. Read it with \`tuckpoint show ${value.runId}\`, and answer it there.`,
  );
}
