import { describeOffer } from '../decide/rollback/describe.ts';
import { mayCatchUp } from '../model/backlog.ts';
import { adviceInMessage, adviceOnLeft, findingOf, headingOf, isAnswerable, toldHeadingOf } from '../model/advice.ts';
import type {
  ArrivalNotice,
  LongRunNotice,
  NewCodeNotice,
  Notice,
  OutageNotice,
  OutcomeNotice,
  RunNotice,
  WithdrawalNotice,
} from '../model/notice.ts';
import type { Reason } from '../model/reasons.ts';
import type { WorkspaceIdentity } from '../services.ts';
import { describeLongRun, longRunAdvice } from '../text/long-run-wording.ts';
import { count, list, moment } from '../text/phrases.ts';
import { withFlags } from '../text/shell.ts';
import { describeWithdrawal, TOLD_ONLY, WITHDRAWAL_ADVICE } from '../text/withdrawal-wording.ts';
import type { Folded } from './flood.ts';
import { indent, inert, inertLine, titled, type Message } from './message.ts';
import { nextSteps, type NextStep } from './next-steps.ts';
import { offerOf } from './offer.ts';

/** What a message has to know of the stack that sends it. */
export interface Sender {
  stackName: string;
  workspaces: readonly (WorkspaceIdentity & { allowsRollback: boolean })[];
}

const isPlainlyLeft = (notice: OutcomeNotice) => headingOf(notice) === adviceOnLeft(notice.outcome.reasons[0])?.heading;

/** Notices with one id make one message. Repeats share theirs until there are ten times as many: 1, 10, 100. */
export function messageIdOf(notice: Notice): string {
  if (notice.type !== 'outcome') return notice.id;
  const { workspace, repeats, outcome } = notice;
  if (repeats && isPlainlyLeft(notice)) return `${workspace}-${repeats.name}-${String(repeats.runs).length}`;
  // So do the runs that one older run's failure has stopped, unless there is more to say of one.
  const [first] = outcome.reasons;
  const isOnlyStopped = first?.code === 'older-run-failed' && mayCatchUp(outcome) && !findingOf(outcome);
  return isOnlyStopped ? `${workspace}-stopped-${first.key}` : notice.id;
}

/** The run's page on the configured host, whatever host Databricks' reply named. */
export function runLink({ workspaces }: Sender, { workspace, runUrl = '' }: RunNotice): string | undefined {
  const host = workspaces.find(({ name }) => name === workspace)?.host;
  const url = URL.parse(runUrl);
  if (!host || !url?.pathname.startsWith('/')) return undefined;
  return host + (url.pathname + url.search + url.hash).replace(/[|<>\s]/g, encodeURIComponent);
}

/** What brings a command to this stack, and to that workspace of it. */
export const flagsOf = ({ stackName, workspaces }: Sender, workspace?: string): string[] => [
  '--stack',
  stackName,
  ...(workspace !== undefined && workspaces.length > 1 ? ['--workspace', workspace] : []),
];

/** Names and ids are validated on their way in, so no word here needs quoting. */
export const command = (sender: Sender, verb: string, workspace?: string, ...flags: string[]): string =>
  ['tuckpoint', verb, ...flagsOf(sender, workspace), ...flags].join(' ');

export const step = (purpose: string, line: string) => `${purpose}:\n${indent(line)}`;

export function compose(sender: Sender, notice: Notice): Message {
  if (notice.type === 'input-arrived') return arrivalMessage(sender, notice);
  if (notice.type === 'outage') return outageMessage(sender, notice);
  if (notice.type === 'new-code') return newCodeMessage(sender, notice);
  if (notice.type === 'withdrawal') return withdrawalMessage(sender, notice);
  return notice.type === 'long-run' ? longRunMessage(sender, notice) : outcomeMessage(sender, notice);
}

const titleOf = (notice: RunNotice) =>
  titled(toldHeadingOf(notice), `${notice.job ? `${inertLine(notice.job.name, 50)}, ` : ''}run ${notice.runId}`);

/** A submitted run has a name, and no job. */
const jobLines = ({ job }: RunNotice | NewCodeNotice) =>
  job ? [`Job: ${inertLine(job.name, 300)}${job.id && ` (${job.id})`}`] : [];

function outcomeMessage(sender: Sender, notice: OutcomeNotice): Message {
  const { runId, workspace, repairs, outcome, tasks, repeats } = notice;
  const tasksThat = (ending: string, label: string) => {
    const keys = tasks.filter((task) => task.ending === ending).map(({ key }) => inertLine(key, 100));
    return keys.length > 0 ? [`${label}: ${list(keys)}`] : [];
  };
  const facts = [
    ...jobLines(notice),
    `Run: ${runId} in workspace ${workspace}, ${repairs > 0 ? `after ${count(repairs, 'repair')}` : 'not repaired'}`,
    ...tasksThat('failed', 'Failed'),
    ...tasksThat('blocked', 'Blocked'),
    ...(repeats && repeats.runs > 1 ? [`Repeats: ${count(repeats.runs, 'run')} have ended like this today (UTC)`] : []),
  ];
  // The real error is often only a note, and must not be crowded out by forty reasons for the hold.
  const error = outcome.reasons.find(({ code }) => code.endsWith('-failure'));
  const reasons = error ? [error, ...outcome.reasons.filter((reason) => reason !== error)] : outcome.reasons;
  const answerable = isAnswerable(outcome);
  const canRollBack = sender.workspaces.some(({ name, allowsRollback }) => name === workspace && allowsRollback);
  const steps = nextSteps(outcome, { answerable, canRollBack });
  const offer = answerable ? offerOf(notice, outcome, canRollBack) : undefined;
  const actionsWith = (some: readonly NextStep[]) => [
    ...(answerable ? [] : advice(sender, notice)),
    ...some.map(({ purpose, verb, flags }) => step(purpose, command(sender, `${verb} ${runId}`, workspace, ...flags))),
    ...(answerable && outcome.expiresAt ? [`The hold expires at ${moment(outcome.expiresAt)}.`] : []),
    step('To see the whole record', command(sender, `show ${runId}`, workspace)),
  ];
  return {
    ...titleOf(notice),
    evidence: [facts.join('\n'), ...reasons.map((one) => reasonParagraph(one, flagsOf(sender, workspace)))],
    link: runLink(sender, notice),
    actions: actionsWith(steps),
    offer,
    otherActions: offer && actionsWith(steps.filter(({ name }) => !offer.answers.some((one) => one.name === name))),
  };
}

export function reasonParagraph({ effect, message, rollback }: Reason, flags: readonly string[]): string {
  const text = `${effect === 'note' ? 'Note' : 'Reason'}: ${indent(withFlags(inert(message), flags)).trimStart()}`;
  return rollback ? `${text}\n${indent(inertLine(describeOffer(rollback), 4000))}` : text;
}

const advice = (sender: Sender, { outcome, runId, workspace }: OutcomeNotice): string[] =>
  adviceInMessage(outcome).map(({ text, command: verb }) =>
    verb ? step(text, command(sender, verb === 'repair' ? `repair ${runId}` : verb, workspace)) : text,
  );

function longRunMessage(sender: Sender, notice: LongRunNotice): Message {
  const { runId, workspace, at, tasks } = notice;
  const underWay = tasks.length > 0 ? [`Under way: ${list(tasks.map((key) => inertLine(key, 100)))}`] : [];
  return {
    ...titleOf(notice),
    evidence: [
      [...jobLines(notice), `Run: ${runId} in workspace ${workspace}`, ...underWay].join('\n'),
      `It ${describeLongRun(notice, at)}`,
    ],
    link: runLink(sender, notice),
    actions: [longRunAdvice(command(sender, `repair ${runId}`, workspace))],
  };
}

function withdrawalMessage(sender: Sender, notice: WithdrawalNotice): Message {
  const { runId, workspace, withdrawals } = notice;
  const held = 'From now on its failures are held for a person, until its code changes.';
  return {
    ...titleOf(notice),
    evidence: [
      [...jobLines(notice), `Run: ${runId} in workspace ${workspace}, which succeeded and was audited`].join('\n'),
      ...withdrawals.map((one) => `${inertLine(describeWithdrawal(one), 1000)} ${one.toldOnly ? TOLD_ONLY : held}`),
    ],
    link: runLink(sender, notice),
    actions: [
      WITHDRAWAL_ADVICE,
      step(
        'If the audit is mistaken',
        withdrawals.map(({ id }) => command(sender, `revoke ${id}`, workspace)).join('\n'),
      ),
      step('To list all that is withdrawn', command(sender, 'remembered', workspace)),
    ],
  };
}

function arrivalMessage(sender: Sender, notice: ArrivalNotice): Message {
  const { runId, workspace, inputs } = notice;
  const arrived = `Arrived: ${list(inputs.map((name) => inertLine(name, 300)))}`;
  return {
    ...titleOf(notice),
    evidence: [
      [...jobLines(notice), `Run: ${runId} in workspace ${workspace}`, arrived].join('\n'),
      'The hold has ended by itself, and there is nothing to approve. You will hear again only if the run needs you.',
    ],
    link: runLink(sender, notice),
    actions: [step('To see how it stands', command(sender, `show ${runId}`, workspace))],
  };
}

function newCodeMessage(sender: Sender, notice: NewCodeNotice): Message {
  const { job, workspace, runs, runIds, othersHeld, changes, newerRunId } = notice;
  const more = runs > runIds.length ? [`${runs - runIds.length} more`] : [];
  const facts = [
    ...jobLines(notice),
    `New: ${list(changes.map((change) => inertLine(change, 300)))}`,
    `Runs: ${list([...runIds, ...more], Infinity)} in workspace ${workspace}`,
    ...(othersHeld > 0 ? [`Held for other reasons: ${count(othersHeld, 'run')}`] : []),
  ];
  const overNewer = `Run ${newerRunId} is newer and has succeeded. To resume them all the same, which can put old data over new`;
  const catchUp = (...flags: string[]) => command(sender, 'catch-up', workspace, '--job', job.id, ...flags);
  return {
    title: `${headingOf(notice)}: ${count(runs, 'held run')} of ${inertLine(job.name, 50)} can now resume`,
    evidence: [
      facts.join('\n'),
      'They would go oldest first, one at a time, and stop at the first that fails. Each is checked again at its turn.',
    ],
    actions: [newerRunId ? step(overNewer, catchUp('--over-newer-runs')) : step('To resume them', catchUp())],
  };
}

function outageMessage(sender: Sender, { workspace, cause, runs, example }: OutageNotice): Message {
  return {
    ...titled('Outage', `${count(runs, 'run')} failed for one cause in workspace ${workspace}`),
    evidence: [
      `Cause: ${inertLine(cause, 200)}${example ? `\nFor example: ${inertLine(example, 1000)}` : ''}`,
      'Their repairs are held back, and a few go through as probes. When those pass, the rest are repaired with no ' +
        'further message. There is nothing to approve.',
    ],
    actions: [step('To see how it stands', command(sender, 'status', workspace))],
  };
}

/** Stands for the messages that a flood would have sent. */
export function overflowMessage(sender: Sender, from: number, folded: readonly Folded[]): Message {
  const kinds = [...Map.groupBy(folded, ({ heading }) => heading)].map(([kind, all]) => `${kind}: ${all.length}`);
  return {
    title: `${folded.length} more; see \`${command(sender, 'status')}\``,
    evidence: [
      step(`Too many runs needed a person since ${moment(from)} to send a message for each`, kinds.join('\n')),
    ],
    actions: [
      step('To list the holds', command(sender, 'status')),
      step('To list every outcome', command(sender, 'export')),
    ],
    folded: folded.some(({ hold }) => hold) ? {} : undefined,
  };
}
