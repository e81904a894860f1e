import { restartChainOf } from '../decide/budget.ts';
import { unclearSendsOf } from '../decide/claims.ts';
import type { Facts } from '../decide/facts.ts';
import { preventionsOf } from '../decide/preventions.ts';
import { wasReversed } from '../decide/rollback/put-back.ts';
import { auditsFor } from '../decide/writes/audit.ts';
import { awaitsPerson } from '../model/advice.ts';
import { kindOfCommit, rowsOf } from '../model/delta/commits.ts';
import type { FailureSummary, Repairer } from '../model/failure.ts';
import type { OutcomeKind } from '../model/outcome.ts';
import { latestEndOf } from '../model/runs/progress.ts';
import { endingOf } from '../model/runs/results.ts';
import { oneLine, plainText } from '../text/plain.ts';
import { maskSecrets } from '../text/secrets.ts';
import { ReadFailed } from '../util/errors.ts';
import type { DecidedContext, Update } from './context.ts';

const DEFAULT_TEAM_TAG = 'team';
const MAX_TEAM = 100;
const MAX_TABLES = 10;

/** What the records are to say of a run as it comes to an outcome. It takes no further read. */
export function summariseFailure({ record, facts, decision }: DecidedContext, kind: OutcomeKind): FailureSummary {
  const { rollbacks } = facts.recorded;
  const undone = rollbacks.filter(
    (one) => one.state === 'done' && one.reverses === undefined && !wasReversed(one, rollbacks),
  );
  const failedAt = firstFailureOf(facts);
  const isHold = awaitsPerson(kind);
  return {
    team: record.summary?.team,
    failedAt,
    firstRunId: restartChainOf(facts).replaced[0]?.runId,
    approvedBy: approverOf(facts),
    ...(failedAt !== undefined && recoveryOf(facts, kind, decision.reasons[0])),
    ...(isHold && { appends: appendsOf(facts, decision.tasks) }),
    ...(undone.length > 0 && { rolledBack: [...new Set(undone.map(({ offer }) => offer.table))].slice(0, 100) }),
    ...((isHold || kind === 'left') && { preventions: preventionsOf(facts, decision) }),
  };
}

/** The job is read for a failure and not for a success, so its team is kept from the last pass that saw it. */
export function recordTeam({ services, record, facts: { job } }: DecidedContext): Update {
  if (job instanceof ReadFailed || !job) return {};
  const tag = services.policy.teamTag ?? DEFAULT_TEAM_TAG;
  const entries = Object.entries(job.tags);
  const [, value = ''] =
    entries.find(([key]) => key === tag) ?? entries.find(([key]) => key.toLowerCase() === tag.toLowerCase()) ?? [];
  const team = oneLine(maskSecrets(plainText(value)), MAX_TEAM).trim() || null;
  return { patch: { summary: { ...record.summary, team } } };
}

/** When the first round ended that left something undone. A chain that an earlier release began does not say. */
export function firstFailureOf(facts: Facts): number | undefined {
  const { run, progress } = facts;
  const { replaced, firstFailedAt } = restartChainOf(facts);
  if (replaced.length > 0) return firstFailedAt;
  const hasFailedTask = (round: number) =>
    progress.tasks.some(({ attempts }) => {
      const last = attempts.findLast((attempt) => attempt.round === round);
      return last && endingOf(last.status) === 'failed';
    });
  const rounds = run.rounds.length > 0 ? run.rounds : [run];
  return (
    rounds.find(({ status }, round) => endingOf(status) !== 'succeeded' || hasFailedTask(round))?.endedAt || undefined
  );
}

const approverOf = (facts: Facts): string | undefined =>
  facts.recorded.approval?.by ??
  facts.recorded.claims.filter(({ approvedBy }) => approvedBy).sort((a, b) => b.sentAt - a.sentAt)[0]?.approvedBy ??
  restartChainOf(facts).approvedBy;

function recoveryOf(facts: Facts, kind: OutcomeKind, reason?: { code: string; message: string }): FailureSummary {
  if (['succeeded', 'duplicates', 'unverified'].includes(kind))
    return { recoveredAt: latestEndOf(facts.run) || undefined, repairedBy: repairerOf(facts) };
  if (reason?.code !== 'superseded') return {};
  const later = facts.laterRuns.find(({ id }) => reason.message.startsWith(`Run ${id} `));
  return { recoveredAt: later?.endedAt, repairedBy: 'later-run' };
}

/** Whose the last repair was. After a request that had no clear answer, nothing shows that. */
function repairerOf(facts: Facts): Repairer | undefined {
  const { run, recorded } = facts;
  const isApproved = recorded.claims.some(({ approvedBy }) => approvedBy) || restartChainOf(facts).approvedBy;
  const ours = isApproved ? 'approval' : 'tuckpoint';
  const repairId = run.rounds.at(-1)?.repairId;
  if (repairId === undefined) return restartChainOf(facts).replaced.length > 0 ? ours : undefined;
  if (recorded.claims.some(({ reply }) => reply?.kind === 'accepted' && reply.id === repairId)) return ours;
  const claim = recorded.claims.find(({ failure }) => failure === (run.rounds.at(-2)?.repairId ?? 'original'));
  return claim && unclearSendsOf(claim) > 0 ? undefined : 'someone-else';
}

/** A task that steers by its own table, or remembers what it has loaded, may not load the same rows again. */
function appendsOf(facts: Facts, keys: readonly string[]): FailureSummary['appends'] {
  const appends = auditsFor(facts, keys).flatMap(({ table, own }) => {
    const last = own.findLast(
      ({ commit, writer }) =>
        kindOfCommit(commit) === 'append' && !writer.writes.some(({ effect }) => effect.readsItself ?? effect.progress),
    );
    if (!last) return [];
    // One rerun makes one attempt's appends again.
    const counts = own
      .filter(({ commit, author }) => kindOfCommit(commit) === 'append' && author.attemptId === last.author.attemptId)
      .map(({ commit }) => rowsOf(commit));
    return {
      table,
      rows: counts.includes(undefined) ? undefined : counts.reduce((sum: number, rows) => sum + rows!, 0),
    };
  });
  return appends.slice(0, MAX_TABLES);
}
