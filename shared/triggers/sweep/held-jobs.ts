import { wasAskedFor } from '../../decide/checks/other-runs.ts';
import { keyOfWork } from '../../decide/superseded.ts';
import type { CodeWatch } from '../../model/code-watch.ts';
import { readHeldRuns, type HeldRun } from '../../evidence/backlog.ts';
import { readRecentRuns } from '../../evidence/branch.ts';
import { withoutOurEdits } from '../../evidence/job-edits.ts';
import { lookForNewCode, type News } from '../../evidence/new-code.ts';
import { readBacklogEntries, readHeldJob, saveHeldJob, type HeldJob, type JobRef } from '../../ledger/backlog.ts';
import { awaitsFix, mayCatchUp } from '../../model/backlog.ts';
import { commitOf } from '../../model/runs/git.ts';
import { endingOf } from '../../model/runs/results.ts';
import type { Job, RunSummary } from '../../model/runs/run.ts';
import type { JobPolicy } from '../../policy/resolve.ts';
import { enqueue } from '../../reconcile/backlog.ts';
import { policyOf } from '../../reconcile/context.ts';
import { API_LAG_MS } from '../../reconcile/gates/api-lag.ts';
import { triggerReconcile } from '../../reconcile/lease.ts';
import { list } from '../../text/phrases.ts';
import { clamp } from '../../util/clamp.ts';
import { DAY, HOUR, MINUTE } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { orFailure, ReadFailed, Unavailable } from '../../util/errors.ts';
import type { SweepContext } from './sweep.ts';

// What can end a hold happens to the job: a fix is deployed, or a later run succeeds. So that is looked for once for
// each job, however many of its runs are held.

/** A deploy writes its files one by one. */
const DEPLOY_MS = MINUTE;

/** The due index may not show a hold this young. */
const INDEX_LAG_MS = 10 * MINUTE;

/** Between two looks for a fix, until a later run has succeeded. */
export const MAX_LOOK_GAP_MS = 4 * HOUR;

const YOUNG_HOLD_MS = 90 * MINUTE;

const MAX_NAMED = 10;

interface Backlog {
  job: JobRef;
  /** Oldest first. */
  held: HeldRun[];
  policy: JobPolicy;
}

/** For a job that is due, or that this sweep has seen a run of succeed. */
export async function reviewHeldJob(context: SweepContext, jobId: string): Promise<void> {
  const { services, workspace, queues, lastSuccesses } = context;
  const { ledger, clock } = services;
  const job = { workspace: workspace.name, jobId };
  const stored = await readHeldJob(ledger.table, job);
  if (stored?.dueAt === undefined) return;
  const now = clock.now();
  const isDue = stored.dueAt <= now;
  const success = laterSuccess(stored, lastSuccesses.get(jobId));
  const isNews = success !== undefined && (!stored.success || success.commit !== stored.success.commit);
  if (!isDue && !isNews) return;
  const entries = await readBacklogEntries(ledger.table, job, now);
  const open = entries.filter(({ runId }) => queues.held.has(runId) || queues.following.has(runId));
  const held = await readHeldRuns(ledger, job.workspace, open, now);
  const newest = held.at(-1)?.record;
  if (!newest) {
    const mayBeHeld = open.length > 0 || now - stored.dueAt < INDEX_LAG_MS;
    if (!mayBeHeld) await saveHeldJob(ledger.table, job, { token: stored.token });
    return;
  }

  const policy = policyOf(services.policy, newest, (await ledger.runItems(newest)).kept);
  const woken = await wakeOvertaken(context, { job, held, policy });
  const rest = { job, policy, held: held.filter((one) => !woken.includes(one)) };
  const ages = held.map(({ record }) => now - record.outcome.at);
  // Where any success may close a hold, none is old news, and only a commit makes one a sign of a fix.
  const closes = policy.onNewerRun === 'close';
  if (closes && !isDue && !held.some(({ record }) => record.watch?.commit)) return;
  const latest = closes ? undefined : success;
  // The decision that held the run has only just seen its code.
  const isTooSoon = !isNews && Math.max(...ages) < intervalOf(policy, 0, false);
  const found = isTooSoon ? {} : await noticeFix(context, rest, { ...stored, success: latest });
  const dueAt = now + intervalOf(policy, Math.min(...ages), latest !== undefined);
  await saveHeldJob(ledger.table, job, { ...stored, success: latest, dueAt, ...found });
}

/** A listing can show a success hours after it came, and so after the hold or a later success. */
function laterSuccess({ success, heldAt = 0 }: HeldJob, seen: RunSummary | undefined): HeldJob['success'] {
  if (!seen || seen.endedAt <= (success?.endedAt ?? heldAt - API_LAG_MS)) return success;
  return { commit: seen.attempts.map(({ git }) => commitOf(git)).find(Boolean), endedAt: seen.endedAt };
}

/**
 * Whether the successes that sweeps have seen spare listing the job's runs. One can be lost with a sweep that runs out
 * of time, so having seen none counts only for young holds, and nothing counts where a commit would resume runs.
 */
function ranNoOtherCommit({ policy }: Backlog, { success }: HeldJob, watches: readonly CodeWatch[], now: number) {
  if (policy.onJobChange === 'repair' || policy.onNewerRun === 'close') return false;
  return watches.every(({ commit, at }) => (success ? commit === success.commit : now - at < YOUNG_HOLD_MS));
}

/** A job that runs well again as it is will seldom get a fix, so one look a day will do. */
function intervalOf({ onJobChange }: JobPolicy, ageMs: number, runsWell: boolean): number {
  if (onJobChange === 'repair') return 0;
  return runsWell ? DAY : clamp(ageMs / 2, 15 * MINUTE, MAX_LOOK_GAP_MS);
}

const hasSucceeded = ({ status }: RunSummary) => endingOf(status) === 'succeeded';

/** The hold's decision may not have seen a run that had just ended. A listing cuts a large run's tasks. */
const mayClose = ({ at, tasks, work, askedForOnly }: CodeWatch, other: RunSummary) =>
  other.endedAt > at - API_LAG_MS &&
  (!askedForOnly || wasAskedFor(other)) &&
  (keyOfWork(other, tasks) === work || other.hasMoreAttempts);

/** Has each held run decided again once for the later successes that may have done its work. */
async function wakeOvertaken({ services, jobs }: SweepContext, { job, held, policy }: Backlog): Promise<HeldRun[]> {
  const open = policy.onNewerRun === 'close' ? held.filter(({ record }) => record.watch?.work) : [];
  if (open.length === 0) return [];
  const successes = (await readRecentRuns(jobs, job.jobId, open[0]!.entry.startedAt)).filter(hasSucceeded);
  const woken: HeldRun[] = [];
  for (const one of open) {
    const { record, entry } = one;
    const later = successes.find((other) => other.startedAt >= entry.startedAt && mayClose(record.watch!, other));
    if (!later || !(await triggerReconcile(services, record, {}, record.lease))) continue;
    const message = `The sweep found that run ${later.id} has succeeded, and may have done the same work.`;
    await services.ledger.addEvent(record, { type: 'noticed', message, by: 'sweep' });
    woken.push(one);
  }
  return woken;
}

/** Resumes the runs that have new code, or tells their owner. Returns what to remember of that. */
async function noticeFix(context: SweepContext, backlog: Backlog, stored: HeldJob): Promise<Partial<HeldJob>> {
  const { services, workspace, jobs } = context;
  const { jobId } = backlog.job;
  const resumes = backlog.policy.onJobChange === 'repair';
  const watched = backlog.held.filter(({ record }) => record.watch && (resumes || mayCatchUp(record.outcome)));
  const isUntold = ({ record: { outcome } }: HeldRun) => awaitsFix(outcome) && !stored.told?.includes(outcome.id);
  if (!watched.some((one) => resumes || isUntold(one))) return {};

  const job = await orFailure(withoutOurEdits(jobs, services, workspace.name).getJob(jobId));
  const again = { dueAt: services.clock.now() };
  if (job instanceof ReadFailed) return job instanceof Unavailable ? again : {};
  const watches = watched.map(({ record }) => record.watch!);
  const known = {
    contents: stored.contents,
    ranNoOtherCommit: ranNoOtherCommit(backlog, stored, watches, services.clock.now()),
  };
  const { newsOf, laterRuns, contents } = lookForNewCode(workspace.databricks, job, watches, known);
  const all = await orFailure(
    Promise.all(watched.map(async (one) => ({ ...one, news: await newsOf(one.record.watch!) }))),
  );
  if (all instanceof ReadFailed) {
    services.log.warn('New code cannot be looked for', { jobId, error: all.message });
    return {};
  }
  if (all.some(({ news }) => news.savedAt > services.clock.now() - DEPLOY_MS)) return { contents, ...again };

  if (resumes) {
    await resume(
      context,
      backlog,
      all.filter(({ news, record }) => news.any && news.key !== record.changesKey),
    );
    return { contents };
  }
  const fixed = all.filter(({ news }) => news.code.length > 0);
  if (!fixed.some(isUntold)) return { contents };
  await tell(context, backlog, job, fixed, backlog.policy.independentRuns ? [] : await laterRuns());
  return { contents, told: fixed.map(({ record }) => record.outcome.id) };
}

type Changed = HeldRun & { news: News };

const describe = ({ code }: News) => (code.length > 0 ? `new code: ${list(code, 3)}` : 'that the job has changed');

/** Oldest first, so that each finds those ahead of it already followed. */
async function resume({ services }: SweepContext, { job }: Backlog, changed: readonly Changed[]): Promise<void> {
  const now = services.clock.now();
  const queued = [];
  for (const { entry, record, news } of changed) {
    // Only new code starts again what an older run's failure has stopped. A sweep that died may have queued it already.
    const isFresh = news.code.length > 0 && entry.queued?.fix !== news.key;
    const at = isFresh ? now : (entry.queued?.at ?? now);
    queued.push(await enqueue(services, job, entry, { failure: record.outcome.failure, at, fix: news.key }));
  }
  for (const [index, { record, news }] of changed.entries()) {
    if (await triggerReconcile(services, record, { ...queued[index], changesKey: news.key }, record.lease))
      await services.ledger.addEvent(record, {
        type: 'noticed',
        message: `The sweep found ${describe(news)}.`,
        by: 'sweep',
      });
  }
}

/** The notice is named after the holds, so that delivery drops it if this dies before they are marked as told. */
async function tell(
  { services }: SweepContext,
  { job: { workspace, jobId }, held }: Backlog,
  job: Job,
  fixed: readonly Changed[],
  recent: readonly RunSummary[],
): Promise<void> {
  const { ledger, notices, clock } = services;
  const [oldest] = fixed as [Changed];
  await notices?.publish({
    type: 'new-code',
    id: `${workspace}-${jobId}-new-code-${digest(fixed.map(({ record }) => record.outcome.id))}`,
    at: clock.now(),
    workspace,
    job: oldest.record.job ?? { id: jobId, name: job.name, tags: {} },
    runs: fixed.length,
    runIds: fixed.slice(0, MAX_NAMED).map(({ record }) => record.runId),
    othersHeld: held.length - fixed.length,
    changes: [...new Set(fixed.flatMap(({ news }) => news.code))].slice(0, MAX_NAMED),
    newerRunId: recent.find((run) => hasSucceeded(run) && run.startedAt > oldest.entry.startedAt)?.id,
  });
  for (const { record, news } of fixed) {
    const message = `The sweep found ${describe(news)}. \`tuckpoint catch-up --job ${jobId}\` resumes the job's held runs.`;
    await ledger.addEvent(record, { type: 'noticed', message, by: 'sweep' });
  }
}
