import { emptyCursor, type SweepCursor } from '../../ledger/sweep-cursor.ts';
import type { RunSummary } from '../../model/runs/run.ts';
import { DAY, MINUTE } from '../../util/clock.ts';
import { Forbidden, NotFound, orFailure, ReadFailed } from '../../util/errors.ts';
import { deferSuccesses, noteDeferrable } from './deferral.ts';
import { noteLength } from './long-runs.ts';
import { WIDEST_SLICE_MS } from './spans.ts';
import type { SweepContext } from './sweep.ts';
import { triage, triggerOnce } from './triage.ts';

// Databricks lists runs by start time only, so "what has ended since the last sweep?" takes two questions: what has
// started since, and what has become of the runs that were active then. Every run that is found goes to triage.
// The cursor is right to save at every moment, as the sweep's time may run out at any.

/** A new run can take a moment to be listed, and our clock is not Databricks'. So the last moments are read twice. */
const OVERLAP_MS = 2 * MINUTE;

/** With fewer starts than this, listing the young runs by themselves costs more than it saves. */
const BUSY_STARTS_A_MINUTE = 3;

/** A run that may not be read is asked for by every sweep, until it is this old. */
const FORBIDDEN_MS = DAY;

export const firstCursor = (now: number): SweepCursor => emptyCursor({ beganAt: now, seenUntil: now - OVERLAP_MS });

/** What a sweep lists, side by side. A listing of active runs that resumes tracks no newer ones, so nothing waits for it. */
export const listingsFor = ({ spans, cursor }: SweepContext): ((context: SweepContext) => Promise<unknown>)[] =>
  spans.trails && cursor.activeBefore === undefined
    ? [listStarted, listActiveThenYoung]
    : [listStarted, listActive, ...(spans.youngFrom === undefined ? [] : [listYoung])];

/** The order of a listing is not promised, so only a whole slice of start times counts as read. */
async function listStarted(context: SweepContext): Promise<void> {
  const { jobs, cursor, budget } = context;
  const now = budget.startedAt;
  const { position, startedTo: horizon, trails } = context.spans;
  for (let startedFrom = cursor[position]!; startedFrom < horizon && budget.hasTime();) {
    const sliceMs = cursor.sliceMs ?? WIDEST_SLICE_MS;
    const startedTo = Math.min(horizon, startedFrom + sliceMs);
    let [pages, runs] = [0, 0];
    for await (const page of jobs.listRuns({ startedFrom, startedTo, withAttempts: true })) {
      pages += 1;
      runs += page.length;
      // If this sweep stops here, the next tries less.
      cursor.sliceMs = Math.ceil((startedTo - startedFrom) / 4);
      await take(context, page);
      if (!budget.hasTime()) return;
    }
    cursor.sliceMs = pages > 1 ? sliceMs : Math.min(2 * sliceMs, WIDEST_SLICE_MS);
    cursor[position] = Math.max(cursor[position]!, Math.min(startedTo, now - OVERLAP_MS));
    // A slice from hours ago says nothing of how busy it is now.
    if (!trails && position === 'seenUntil' && startedTo - startedFrom >= MINUTE)
      cursor.isBusy = (runs * MINUTE) / (startedTo - startedFrom) >= BUSY_STARTS_A_MINUTE;
    startedFrom = startedTo;
  }
}

/** `listStarted` comes to each of these runs in time, so this only has to be prompt. */
async function listYoung(context: SweepContext): Promise<void> {
  const { jobs, cursor, budget, spans } = context;
  // What has ended before has been seen, unless this goes further back than the last did.
  const seenBefore = spans.youngFrom! >= (cursor.youngFrom ?? 0) ? (cursor.endedUntil ?? 0) : 0;
  const filter = { only: 'completed', startedFrom: spans.youngFrom, withAttempts: true } as const;
  for await (const page of jobs.listRuns(filter)) {
    const unseen = page.filter(({ endedAt }) => endedAt === 0 || endedAt >= seenBefore);
    await take(context, unseen);
    if (!budget.hasTime()) return;
  }
  cursor.endedUntil = budget.startedAt - OVERLAP_MS;
  cursor.youngFrom = spans.youngFrom;
}

/** This also finds old runs that someone is repairing, and on the first sweep, those that were already running. */
async function listActive(context: SweepContext): Promise<void> {
  const { jobs, cursor, budget, seen, spans } = context;
  for await (const page of jobs.listRuns({ only: 'active', startedTo: spans.activeTo, withAttempts: spans.trails })) {
    for (const { startedAt } of page) cursor.activeBefore = Math.min(cursor.activeBefore ?? Infinity, startedAt);
    const unseen = page.filter(({ id }) => !seen.has(id));
    await take(context, unseen);
    if (!budget.hasTime()) return;
  }
  cursor.activeBefore = undefined;
}

/** In this order, a run that ends between the two is in one of them. */
async function listActiveThenYoung(context: SweepContext): Promise<void> {
  const { cursor, budget, spans } = context;
  await listActive(context).finally(() => listYoung(context));
  if (budget.hasTime()) cursor.trackedUntil = spans.activeTo;
}

/** Tracked runs that no listing showed have ended, or slipped between two pages. */
export async function findMissing(context: SweepContext): Promise<void> {
  const { cursor, budget, seen } = context;
  deferSuccesses(context);
  const missing = new Map([...cursor.active].filter(([id]) => !seen.has(id)));
  if (missing.size > 1) await budget.attempt(() => listEnded(context, missing));
  await budget.forEachRun(
    [...missing].map(([id, startedAt]) => ({ id, startedAt })),
    (run) => read(context, run),
  );
}

/**
 * Most runs that started around the missing ones ended long ago, so each listing begins at the newest still missing.
 * A page then finds at least the one run that a read would. When one finds none, the rest are left to be read.
 */
async function listEnded(context: SweepContext, missing: Map<string, number>): Promise<void> {
  const { jobs, budget } = context;
  const byStart = [...missing].sort((a, b) => a[1] - b[1]);
  const startedFrom = byStart[0]![1];
  const newestStart = () => {
    while (!missing.has(byStart.at(-1)![0])) byStart.pop();
    return byStart.at(-1)![1];
  };
  for (let skipsAhead = true; skipsAhead;) {
    skipsAhead = false;
    const filter = { only: 'completed', startedFrom, startedTo: newestStart(), withAttempts: true } as const;
    for await (const page of jobs.listRuns(filter)) {
      const found = page.filter(({ id }) => missing.delete(id));
      await take(context, found);
      if (found.length === 0 || missing.size < 2 || !budget.hasTime()) return;
      skipsAhead = page.every(({ startedAt }) => startedAt > newestStart());
      if (skipsAhead) break;
    }
  }
}

async function read(context: SweepContext, { id, startedAt }: Pick<RunSummary, 'id' | 'startedAt'>): Promise<void> {
  const { jobs, budget, cursor } = context;
  const { active, doubted } = cursor;
  track(cursor, id, startedAt);
  const run = await orFailure(jobs.getRunSummary(id));
  if (!(run instanceof ReadFailed)) return take(context, [run]);
  if (!(run instanceof NotFound || run instanceof Forbidden)) throw run;
  if (run instanceof Forbidden && budget.startedAt - startedAt < FORBIDDEN_MS) return;
  // It has probably been deleted with its job. In case this reply is the mistake, the next sweep asks once more.
  if (!doubted.has(id)) return void doubted.add(id);
  // The coordinator says that the run's outcome is not known, if it cannot read the run either.
  if (run instanceof Forbidden) await triggerOnce(context, id, 'The sweep may no longer read the run.');
  doubted.delete(id);
  active.delete(id);
}

/** Each run is tracked first: if dealing with it fails or there is no time, the next sweep still has it. */
async function take(context: SweepContext, runs: RunSummary[]): Promise<void> {
  const { cursor, budget, seen } = context;
  for (const run of runs) {
    seen.add(run.id);
    cursor.doubted.delete(run.id);
    noteDeferrable(context, run);
    track(cursor, run.id, run.startedAt);
  }
  await budget.forEachRun(runs, async (run) => {
    noteLength(context, run);
    if ((await triage(context, run)) && run.status.phase === 'ended') cursor.active.delete(run.id);
  });
}

/** At the back of the queue, so that sweeps with time for only some runs take them round-robin. */
function track({ active }: SweepCursor, id: string, startedAt: number): void {
  active.delete(id);
  active.set(id, startedAt);
}
