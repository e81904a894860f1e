import type { RunView } from '../ledger/view.ts';
import { describeLongRun, longRunAdvice } from '../text/long-run-wording.ts';
import { count, moment, span } from '../text/phrases.ts';
import type { RunDetails } from './operations/show.ts';
import type { WorkspaceStatus } from './operations/status.ts';

// The terminal and the console say these alike. This is bundled for the browser, so it must not load Node or zod.

/** In UTC: "2026-11-03 04:05" and "04:05:06". */
export const dayAndTime = (at: number): string => moment(at).slice(0, 16).replace('T', ' ');
export const timeOfDay = (at: number): string => moment(at).slice(11, 19);

const MAX_LONG_RUNS = 10;

/** What is wrong in a workspace, apart from its holds, unrepaired runs and pauses. */
export function troubles({
  at,
  outages,
  sweepLate,
  sweptUntil,
  stalledCount,
  stalledRunIds,
  holds,
  holdCount,
  longRuns,
  unrepairedOmitted,
  editedJobs,
}: WorkspaceStatus): string[] {
  const sweep = sweptUntil === undefined ? 'has never finished' : `is ${span(at - sweptUntil)} behind`;
  const which = stalledRunIds.join(', ') + (stalledCount > stalledRunIds.length ? ', …' : '');
  return [
    ...editedJobs.flatMap(({ problem }) => problem ?? []),
    ...outages.map(
      ({ cause, since, runs }) =>
        `An outage (${cause}) began ${span(at - since)} ago. Repairs wait for it to clear: ${count(runs, 'run')}.`,
    ),
    ...longRuns
      .slice(0, MAX_LONG_RUNS)
      .map(
        (run) =>
          `Run ${run.runId} of ${run.jobName} ${describeLongRun(run, at)} ${longRunAdvice(`tuckpoint repair ${run.runId}`)}`,
      ),
    longRuns.length > MAX_LONG_RUNS && `In all, ${count(longRuns.length, 'run')} are far past their usual length.`,
    unrepairedOmitted > 0 && `Not listed: ${count(unrepairedOmitted, 'older failure')}. \`tuckpoint export\` has them.`,
    sweepLate && `The sweep ${sweep}, so a failure whose webhook was lost goes unnoticed.`,
    stalledCount > 0 &&
      `Nothing is following ${count(stalledCount, 'unfinished run')} (${which}). The sweep or \`tuckpoint repair ${stalledRunIds[0] ?? 'RUN'}\` resumes one.`,
    holdCount > holds.length &&
      `Not listed: ${count(holdCount - holds.length, 'more hold')}. \`tuckpoint status --job JOB\` looks through them all.`,
  ].filter((trouble) => trouble !== false);
}

/** An outcome is recorded in the same words as the decision that led to it. This keeps the outcome. */
export const withoutEchoes = (events: RunDetails['events']): RunDetails['events'] =>
  events.filter(({ message }, index) => message !== events[index + 1]?.message);

/** Which moment of the run a view is of. */
export const viewName = ({ rounds }: RunView): string =>
  rounds.length > 1 ? `After repair ${rounds.length - 1}` : 'Original run';

export function describeCommit({ version, operation, rows, standing, task }: RunView['commits'][number]): string {
  const verdict = {
    own: `made by ${task}`,
    possible: `may have been made by ${task}`,
    undone: 'rolled back',
    cleared: 'no bar to a rerun',
  }[standing];
  return `version ${version}, ${operation}${rows === undefined ? '' : `, ${count(rows, 'row')}`}: ${verdict}`;
}

export function describeRequest({ kind, sentAt, reply, approvedBy }: RunDetails['requests'][number]): string {
  const answer = !reply
    ? 'no reply recorded'
    : reply.kind === 'accepted'
      ? `accepted as ${reply.id}`
      : `${reply.kind}: ${reply.message}`;
  return `${moment(sentAt)} ${kind}${approvedBy ? `, approved by ${approvedBy}` : ''}, ${answer}`;
}

export function describeRollback({
  startedAt,
  offer,
  state,
  version,
  message,
  reverses,
  elsewhere,
  runBy,
}: RunDetails['rollbacks'][number]): string {
  const result = [state, version !== undefined && `as version ${version}`, message && `(${message})`];
  const by = elsewhere ? ' made elsewhere' : runBy ? ` by ${runBy}` : '';
  return `${moment(startedAt)} ${reverses === undefined ? '' : 'undoing of the '}rollback of ${offer.table}${by}, ${result.filter(Boolean).join(' ')}`;
}

export function describeDeclaration({ idempotent, writes }: RunView['tasks'][number]['declaration'] = {}): string {
  const declared = [
    idempotent && 'idempotent',
    writes && `writes ${writes.map(({ table }) => table).join(', ') || 'nothing'}`,
  ];
  return declared.filter(Boolean).join('; ') || 'nothing declared';
}
