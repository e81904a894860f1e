import { answerAll } from '../../shared/api/many/answer-all.ts';
import { HOLDS_A_REQUEST, type Answered } from '../../shared/api/operations/answer-holds.ts';
import type { Answer, Preview, Selection } from '../../shared/api/operations/preview-answers.ts';
import { awaitsPerson } from '../../shared/model/advice.ts';
import { causeFlags } from '../../shared/notify/group-wording.ts';
import { count, list } from '../../shared/text/phrases.ts';
import { withFlags } from '../../shared/text/shell.ts';
import { Conflict, Unavailable } from '../../shared/util/errors.ts';
import { declined, EXIT, stopped, type CommandContext, type Result } from '../command.ts';
import { commandLine, flag } from '../output/command-line.ts';
import { previewLines, whyLines } from '../output/many-holds.ts';
import { offer, styled, type Line } from '../output/terminal.ts';
import { followMany, type Ended } from './follow-many.ts';
import { openHolds } from './open-holds.ts';
import type { Session } from './session.ts';

/** How far the command has got. It can be told at any moment. */
interface Account {
  answer: Answer['answer'];
  session: Session;
  preview: Preview;
  results: Answered[];
  outcomes: Ended[];
}

/** `approve` or `reject` for several runs, a job or a cause: a preview, a question, the answers, and their outcomes. */
export async function answerMany(context: CommandContext, answer: Answer['answer']): Promise<Result> {
  const { options, signal } = context;
  const { session, selection, note } = await openHolds(context, answer);
  const { workspace, operations, flags } = session;
  const preview = await operations.previewAnswers(workspace, selection);
  const { toAnswer, stillHeld, underWay } = preview;
  if (toAnswer.length + stillHeld.length + underWay.length === 0) throw nothingHeld(selection, preview, session);

  const account: Account = { answer, session, preview, results: [], outcomes: [] };
  const lines = previewLines(preview, answer, flags);
  if (options.dryRun) return { status: EXIT.ok, lines, json: jsonOf(account, 'checked') };
  context.say(...lines, '');
  const question = `${answer === 'approve' ? 'Approve' : 'Reject'} ${count(toAnswer.length, 'run')}?`;
  if (toAnswer.length > 0 && !(await context.confirm(question))) return declined(jsonOf(account, 'declined'));

  // Without `--yes`, so that a hold which has come since is seen before it is answered.
  const again = commandLine(answer, ...wordsOf(selection), ...flag('--note', options.note), ...flags);
  const going = session.stack
    ? 'The stack goes on with what was approved. To carry on:'
    : 'Nothing is sent twice. To carry on:';
  context.onStop = (reason) => {
    const stop = stopped(reason, answer === 'approve' ? going : 'To carry on:', again, jsonOf(account, reason));
    return { ...stop, lines: [...accountLines(account), ...stop.lines] };
  };
  try {
    for await (const one of answerAll(operations, workspace, { answer, causes: selection.causes, note }, toAnswer)) {
      const done = account.results.push(one);
      if (done % HOLDS_A_REQUEST === 0) context.say(styled('dim', `${done}/${toAnswer.length} answered`));
      signal.throwIfAborted();
    }
    if (answer === 'approve' && options.wait) await follow(context, account);
  } catch (error) {
    const isUntouched = account.results.length === 0 && !(error instanceof Unavailable);
    if (signal.aborted || isUntouched) throw error;
    const { name, message } = error as Error;
    return {
      status: EXIT.unsuccessful,
      lines: [
        ...accountLines(account),
        [styled('red', 'error: '), withFlags(message, flags)],
        ...offer('To carry on:', again),
      ],
      json: { ...jsonOf(account, 'error'), error: name, message, commands: { resume: again } },
    };
  }
  return conclude(account, again);
}

const wordsOf = ({ runIds = [], jobId, causes = [] }: Selection) => [
  ...runIds,
  ...flag('--job', jobId),
  ...causeFlags(causes),
];

function nothingHeld({ jobId, causes }: Selection, { passedOver, otherCauses }: Preview, session: Session): Conflict {
  if (passedOver.length > 0) {
    const reasons = passedOver.map(({ runId, why }) => (why.includes(runId) ? why : `Run ${runId}: ${why}`));
    return new Conflict(['There is no hold to answer.', ...reasons].join('\n'));
  }
  const where = session.stack ? `workspace ${session.workspace}` : "this machine's ledger";
  const others = otherCauses.length > 0 ? ` There are holds for ${list(otherCauses)}.` : '';
  return new Conflict(
    `No run${jobId ? ` of job ${jobId}` : ''} is held${causes ? ` for ${list(causes)}` : ''} in ${where}.${others}`,
  );
}

const approvedIn = ({ results }: Account) =>
  results.flatMap(({ runId, result }) => (result === 'approved' ? runId : []));

async function follow(context: CommandContext, account: Account): Promise<void> {
  const { session, preview, outcomes } = account;
  const runIds = approvedIn(account);
  const total = runIds.length + preview.underWay.length;
  if (total > 0) context.say(styled('dim', `Following ${count(total, 'run')}. Ctrl-C stops waiting.`));
  for await (const ended of followMany(context, session, runIds, preview.underWay)) {
    outcomes.push(ended);
    context.say(styled('dim', `${outcomes.length}/${total}  Run ${ended.runId}: ${ended.outcome}`));
  }
}

const unconfirmedIn = ({ preview, results }: Account) => [
  ...new Set(preview.toAnswer.map(({ runId }) => runId)).difference(new Set(results.map(({ runId }) => runId))),
];

function jsonOf(account: Account, outcome: string) {
  const { answer, session, preview, results, outcomes } = account;
  const { otherCauses: _otherCauses, ...previewed } = preview;
  const unconfirmed = outcome === 'checked' || outcome === 'declined' ? [] : unconfirmedIn(account);
  return { outcome, answer, workspace: session.workspace, ...previewed, results, unconfirmed, outcomes };
}

/** A plain success needs no line of its own. One with a finding has that finding's code. */
const isPlainSuccess = ({ code }: Ended) => code === 'succeeded' || code === 'superseded';

function accountLines(account: Account): Line[] {
  const { answer, session, preview, results, outcomes } = account;
  const { approved = [], rejected = [], left = [], failed = [] } = Object.groupBy(results, ({ result }) => result);
  const unconfirmed = unconfirmedIn(account);
  const kinds = [...Map.groupBy(outcomes, ({ outcome }) => (awaitsPerson(outcome) ? 'held again' : outcome))];
  const ended = kinds.length > 0 ? ` Outcomes: ${list(kinds.map(([kind, all]) => `${all.length} ${kind}`))}.` : '';
  const held = preview.stillHeld.map(({ runId }) => runId);
  const passedOver = preview.passedOver.map(({ runId }) => runId);
  const earlier = preview.underWay.length > 0 ? ` now, and ${preview.underWay.length} earlier` : '';
  const toLookAt = outcomes
    .filter((one) => !isPlainSuccess(one))
    .map(({ runId, successorId, outcome, code, message }) => ({
      runId: successorId ? `${successorId}, in place of ${runId}` : runId,
      why: `${outcome}, ${code}: ${message}`,
    }));
  return [
    styled(
      'bold',
      `${count(approved.length + rejected.length, 'run')} ${answer === 'approve' ? 'approved' : 'rejected'}${earlier}.${ended}`,
    ),
    ...(held.length > 0 ? [`Still held, for a further reason: ${list(held)}.`] : []),
    ...(passedOver.length > 0 ? [`Passed over, with no hold to answer: ${list(passedOver)}.`] : []),
    ...(unconfirmed.length > 0 ? [`Not known to be answered: ${list(unconfirmed)}.`] : []),
    ...whyLines('Left, because something changed after the preview:', left, session.flags),
    ...whyLines('Not answered, because of an error:', failed, session.flags),
    ...whyLines('To look at:', toLookAt, session.flags),
  ];
}

function conclude(account: Account, again: string): Result {
  const { answer, session, preview, results, outcomes } = account;
  const has = (wanted: Answered['result']) => results.some(({ result }) => result === wanted);
  const unfinished = outcomes.filter(({ outcome, code }) => outcome !== 'succeeded' && code !== 'superseded');
  const hasFailed =
    has('failed') || preview.passedOver.length > 0 || unfinished.some(({ outcome }) => outcome !== 'held');
  const isHeld = has('left') || unfinished.length + preview.stillHeld.length + preview.omitted > 0;
  const isUnfollowed = answer === 'approve' && approvedIn(account).length + preview.underWay.length > outcomes.length;
  const toFollow = session.stack ? 'To follow them:' : 'With no stack, nothing acts on that until you run:';
  const status = commandLine('status', '--all', ...session.flags);
  return {
    status: hasFailed ? EXIT.unsuccessful : isHeld ? EXIT.held : EXIT.ok,
    lines: [
      ...accountLines(account),
      ...(has('failed') ? offer('To try again:', again) : isUnfollowed ? offer(toFollow, again) : []),
      ...(isHeld ? offer('To see each run that needs a person, with its commands:', status) : []),
    ],
    json: {
      ...jsonOf(account, 'answered'),
      commands: { ...((has('failed') || isUnfollowed) && { resume: again }), ...(isHeld && { status }) },
    },
  };
}
