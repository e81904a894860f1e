import { STILL_MS } from '../../model/input.ts';
import { sourcePathOf } from '../../decide/changes/source.ts';
import { maySupersede } from '../../decide/superseded.ts';
import type { Run } from '../../model/runs/run.ts';
import { HOUR } from '../../util/clock.ts';
import { orFailure, ReadFailed } from '../../util/errors.ts';
import { dryRunOf, type DryRun, type DryRunOptions } from '../dry-run.ts';
import { viewOfPast, type Past, type Sources } from './past.ts';
import { roundsOf } from './rewind.ts';

/** A job whose runs overlap without end is waited on for this many of them, and then to the deadline. */
const MAX_DECISIONS = 20;

/** One round that failed. */
export interface PastFailure {
  /** Cut back to that round. */
  run: Run;
  /** When the real repair began, if there was one. Nothing can be replayed beyond it. */
  repairedAt?: number;
}

export type Replay = Awaited<ReturnType<typeof replay>>;

/** Decides when the failure ended and, as the coordinator does, again after each back-off, or wait for another run, for work to stop or for input. A hold is decided again when something may end it. */
export async function replay(
  sources: Sources,
  { run, repairedAt = Infinity }: PastFailure,
  adjust?: DryRunOptions['adjust'],
) {
  const horizon = Math.min(repairedAt, sources.context.clock.now());
  let [at, overdue] = [run.endedAt, false];
  for (let decisions = 1; ; decisions += 1) {
    const past = viewOfPast(sources, run, at);
    const dryRun = await dryRunOf(sources.context, past.reader, run, {
      adjust,
      overdue,
      at,
      readRerunResults: sources.readRerunResults,
    });
    const { verdict, until = 0 } = dryRun.decision;
    /** When the repair would have been sent. */
    const sentAt = verdict === 'repair' ? Math.max(at, until) : undefined;

    const deadline = run.endedAt + dryRun.facts.policy.waitHours * HOUR;
    const waitEnd = verdict === 'wait' && !overdue ? until || endOfOtherRuns(sources, dryRun) : undefined;
    const holdEnd = verdict === 'hold' && decisions < MAX_DECISIONS ? await endOfHold(sources, dryRun) : undefined;
    const next =
      sentAt ??
      holdEnd ??
      (waitEnd === undefined ? at : Math.min(decisions < MAX_DECISIONS ? waitEnd : Infinity, deadline));
    const arrival = decisions < MAX_DECISIONS ? arrivalOf(dryRun, past) : Infinity;
    if (arrival < horizon && (arrival < next || next <= at)) {
      at = arrival;
      continue;
    }
    if (next <= at || next >= horizon) return { ...dryRun, past, sentAt };
    [at, overdue] = [next, verdict === 'wait' && next >= deadline];
  }
}

/** When the next of the files or tables that came later would have been still, if the run was watching for them. */
function arrivalOf({ facts: { inputs, run, policy }, decision }: DryRun, { laterInputs }: Past): number {
  const isAwaited = decision.verdict !== 'repair' && inputs.some(({ state }) => state === 'missing');
  const stillAt = laterInputs.reduce((first, time) => Math.min(first, time), Infinity) + STILL_MS;
  return isAwaited && stillAt < run.endedAt + policy.holdHours * HOUR ? stillAt : Infinity;
}

/** The next time that a held run's code was saved, or a later run succeeded, where the policy acts on that. */
async function endOfHold({ runsOfJob, archive }: Sources, { facts }: DryRun): Promise<number | undefined> {
  const { run, progress, policy, now } = facts;
  const paths = progress.failed.flatMap(({ definition }) => sourcePathOf(definition) ?? []);
  const endsAt = run.endedAt + policy.holdHours * HOUR;
  const { editedAt } = archive.asOf(endsAt, run);
  const edits = await Promise.all(
    policy.onJobChange === 'repair' ? paths.map((path) => orFailure(editedAt(path))) : [],
  );
  const later = runsOfJob.filter(
    (other) => policy.onNewerRun === 'close' && other.startedAt > run.startedAt && maySupersede(run, other),
  );
  const times = [...edits.filter((edit) => typeof edit === 'number'), ...later.map(({ endedAt }) => endedAt)];
  const next = times.reduce((least, time) => (time > now ? Math.min(least, time) : least), Infinity);
  return next < endsAt ? next : undefined;
}

/** When the last of the runs that were active came to an end. Nothing if none was. */
function endOfOtherRuns({ runsOfJob }: Sources, { facts: { otherRuns, now } }: DryRun): number | undefined {
  if (!otherRuns || otherRuns instanceof ReadFailed) return undefined;
  const active = new Set(otherRuns.filter(({ status }) => status.phase !== 'ended').map(({ id }) => id));
  const ends = runsOfJob
    .filter(({ id }) => active.has(id))
    .map((run) => ('rounds' in run ? roundsOf(run) : [run]).find(({ endedAt }) => endedAt > now)?.endedAt ?? Infinity);
  return ends.length > 0 ? Math.max(...ends) : undefined;
}
