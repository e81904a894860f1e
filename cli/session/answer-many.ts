import { answerAll } from '../../shared/api/many/answer-all.ts';
import { HOLDS_A_REQUEST } from '../../shared/api/operations/answer-holds.ts';
import type { Answer, Preview, Selection } from '../../shared/api/operations/preview-answers.ts';
import { causeFlags } from '../../shared/notify/group-wording.ts';
import { count, list } from '../../shared/text/phrases.ts';
import { withFlags } from '../../shared/text/shell.ts';
import { Conflict, Unavailable } from '../../shared/util/errors.ts';
import { declined, EXIT, stopped, type CommandContext, type Result } from '../command.ts';
import { nextStepLines, progressLines } from '../output/answer-progress.ts';
import { commandLine, flag } from '../output/command-line.ts';
import { previewLines } from '../output/many-holds.ts';
import { offer, styled } from '../output/terminal.ts';
import { approvedIn, jsonOf, standingOf, type AnswerProgress } from './answer-progress.ts';
import { followMany } from './follow-many.ts';
import { openHolds } from './open-holds.ts';
import type { Session } from './session.ts';

/** `approve` or `reject` for several runs, a job or a cause: a preview, a question, the answers, and their outcomes. */
export async function answerMany(context: CommandContext, answer: Answer['answer']): Promise<Result> {
  const { options, signal } = context;
  const { session, selection, note } = await openHolds(context, answer);
  const { workspace, operations, flags } = session;
  const preview = await operations.previewAnswers(workspace, selection);
  const { toAnswer, stillHeld, underWay } = preview;
  if (toAnswer.length + stillHeld.length + underWay.length === 0) throw nothingHeld(selection, preview, session);

  const progress: AnswerProgress = { answer, session, preview, results: [], outcomes: [] };
  const lines = previewLines(preview, answer, flags);
  if (options.dryRun) return { status: EXIT.ok, lines, json: jsonOf(progress, 'checked') };
  context.say(...lines, '');
  const question = `${answer === 'approve' ? 'Approve' : 'Reject'} ${count(toAnswer.length, 'run')}?`;
  if (toAnswer.length > 0 && !(await context.confirm(question))) return declined(jsonOf(progress, 'declined'));

  // Without `--yes`, so that a hold which has come since is seen before it is answered.
  const again = commandLine(answer, ...wordsOf(selection), ...flag('--note', options.note), ...flags);
  const going = session.stack
    ? 'The stack goes on with what was approved. To carry on:'
    : 'Nothing is sent twice. To carry on:';
  context.onStop = (reason) => {
    const stop = stopped(reason, answer === 'approve' ? going : 'To carry on:', again, jsonOf(progress, reason));
    return { ...stop, lines: [...progressLines(progress), ...stop.lines] };
  };
  try {
    for await (const one of answerAll(operations, workspace, { answer, causes: selection.causes, note }, toAnswer)) {
      const done = progress.results.push(one);
      if (done % HOLDS_A_REQUEST === 0) context.say(styled('dim', `${done}/${toAnswer.length} answered`));
      signal.throwIfAborted();
    }
    if (answer === 'approve' && options.wait) await follow(context, progress);
  } catch (error) {
    const isUntouched = progress.results.length === 0 && !(error instanceof Unavailable);
    if (signal.aborted || isUntouched) throw error;
    const { name, message } = error as Error;
    return {
      status: EXIT.unsuccessful,
      lines: [
        ...progressLines(progress),
        [styled('red', 'error: '), withFlags(message, flags)],
        ...offer('To carry on:', again),
      ],
      json: { ...jsonOf(progress, 'error'), error: name, message, commands: { resume: again } },
    };
  }
  return conclude(progress, again);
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

async function follow(context: CommandContext, progress: AnswerProgress): Promise<void> {
  const { session, preview, outcomes } = progress;
  const runIds = approvedIn(progress);
  const total = runIds.length + preview.underWay.length;
  if (total > 0) context.say(styled('dim', `Following ${count(total, 'run')}. Ctrl-C stops waiting.`));
  for await (const ended of followMany(context, session, runIds, preview.underWay)) {
    outcomes.push(ended);
    context.say(styled('dim', `${outcomes.length}/${total}  Run ${ended.runId}: ${ended.outcome}`));
  }
}

function conclude(progress: AnswerProgress, again: string): Result {
  const standing = standingOf(progress);
  const { hasFailed, isHeld, canRetry, isUnfollowed } = standing;
  const status = commandLine('status', '--all', ...progress.session.flags);
  return {
    status: hasFailed ? EXIT.unsuccessful : isHeld ? EXIT.held : EXIT.ok,
    lines: [...progressLines(progress), ...nextStepLines(progress, standing, { again, status })],
    json: {
      ...jsonOf(progress, 'answered'),
      commands: { ...((canRetry || isUnfollowed) && { resume: again }), ...(isHeld && { status }) },
    },
  };
}
