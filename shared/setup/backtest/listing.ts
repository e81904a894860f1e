import pMap from 'p-map';
import { readEach } from '../../evidence/reader.ts';
import { endingOf, neverStarted } from '../../model/runs/results.ts';
import type { JobParameter, RawSettings, RunSummary } from '../../model/runs/run.ts';
import { secretsIn } from '../../text/known-secrets.ts';
import { count } from '../../text/phrases.ts';
import { HOUR } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { ignoring, NotFound, ReadFailed } from '../../util/errors.ts';
import { CONCURRENCY, type SetupContext } from '../context.ts';
import type { Scope } from '../scan.ts';
import { LAG_MS, type Cached, type ReadCache } from './cache.ts';

// The runs of a period. It is listed in slices, each of which is kept as soon as it is whole.

export interface Listed {
  /** Without its tasks and link, which are most of its size. */
  run: RunSummary;
  /** Present if it may ever have failed. It changes with each repair. */
  version?: string;
  /** Whether this backtest has seen it so, and not an earlier one. */
  isCurrent?: true;
}

/** Inclusive bounds on the start time, of the runs of one job or of all. */
interface Span {
  jobId?: string;
  from: number;
  to: number;
}

/** Stands for a value that holds a secret. It names a run that has the same, from which it is read again. */
interface Withheld {
  sameAs: string;
  version: string;
  /** Absent for `legacyParameters`. */
  name?: string;
}

interface Slice extends Span {
  ended: (Omit<Listed, 'isCurrent'> & { withheld?: Withheld[] })[];
  activeIds: string[];
}

/** Forty pages, or three seconds of the rate limit: little to lose to Ctrl-C, and little to list again. */
const RUNS_IN_SLICE = 1000;
const SHORTEST_SLICE_MS = HOUR;
const FIRST_SLICE_MS = 6 * HOUR;
/** A page of 25 runs takes as much of the rate limits as three single runs do. */
const RUNS_WORTH_A_READ = 8;

const versionOf = ({ status, startedAt, endedAt, attempts }: RunSummary) =>
  digest(status.state, status.result, startedAt, endedAt, attempts.length);

/** A listing has no repair history, but a run that ever failed or was repaired shows it in its attempts. */
function mayHaveFailed({ status, attempts, hasMoreAttempts }: RunSummary): boolean {
  const repeated = new Set(attempts.map(({ task }) => task.key)).size < attempts.length;
  const failed = attempts.some((attempt) => endingOf(attempt.status) === 'failed');
  return hasMoreAttempts || repeated || failed || (status.phase === 'ended' && status.result !== 'SUCCESS');
}

const shortened = (run: RunSummary) => ({
  run: { ...run, url: undefined, attempts: [] },
  version: mayHaveFailed(run) ? versionOf(run) : undefined,
});

/** The runs that started in a period, newest first. */
export async function listPeriod(context: SetupContext, cache: ReadCache, scope: Scope): Promise<Listed[]> {
  const { jobs } = context.databricks;
  const found = new Map<string, Listed>();
  let failed = 0;
  function show(run: RunSummary): void {
    const listed = shortened(run);
    if (listed.version && !found.get(run.id)?.version) failed += 1;
    if (neverStarted(run)) found.delete(run.id);
    else found.set(run.id, { ...listed, isCurrent: true });
  }

  const kept = await keptSlices(context, cache, scope);
  for (const { value: slice, readAt } of kept) {
    for (const { run, version } of slice.ended) found.set(run.id, { run, version });
    cache.noteUse('listing', readAt);
  }

  const holders = new Map<string, Withheld>();
  const density = { runs: 0, ms: 0 };
  async function listSlice(span: Span): Promise<void> {
    const readAt = context.clock.now();
    const slice: Slice = { ...span, to: Math.min(span.to, readAt - LAG_MS), ended: [], activeIds: [] };
    const filter = { jobId: span.jobId, startedFrom: span.from, startedTo: span.to, withAttempts: true };
    for await (const page of jobs.listRuns(filter)) {
      for (const run of page) {
        show(run);
        if (run.startedAt > slice.to || neverStarted(run)) continue;
        if (run.status.phase === 'ended') slice.ended.push(withoutSecrets(run, cache, holders));
        else slice.activeIds.push(run.id);
      }
      context.progress(`Listing runs: ${count(found.size, 'run')} so far, and ${count(failed, 'failure')} to replay`);
    }
    density.runs += slice.ended.length;
    density.ms += span.to - span.from;
    if (slice.to >= slice.from) cache.keep('listing', digest(span), { readAt, value: slice });
  }

  /** The pages of one listing come one after another, so slices run side by side. Those listed so far set their length. */
  function* slices(): Generator<Span> {
    const longest = Math.max(FIRST_SLICE_MS, Math.ceil((scope.to - scope.from) / CONCURRENCY));
    for (const gap of gapsIn(scope, kept)) {
      for (let { to } = gap; to >= gap.from;) {
        const fitting = density.ms > 0 ? Math.ceil((RUNS_IN_SLICE * density.ms) / (density.runs + 1)) : FIRST_SLICE_MS;
        const length = scope.jobIds ? Infinity : Math.min(longest, Math.max(SHORTEST_SLICE_MS, fitting));
        const from = Math.max(gap.from, to - length + 1);
        yield { ...gap, from, to };
        to = from - 1;
      }
    }
  }
  await pMap(slices(), listSlice, { concurrency: CONCURRENCY });

  if (kept.length > 0) {
    // A kept run that is active now is being repaired.
    const listActive = async (jobId?: string) => {
      for await (const page of jobs.listRuns({ jobId, only: 'active', withAttempts: true })) page.forEach(show);
    };
    await pMap(scope.jobIds ?? [undefined], listActive, { concurrency: CONCURRENCY });
    const wereActive = new Set(kept.flatMap(({ value }) => value.activeIds).filter((id) => !found.get(id)?.isCurrent));
    const read = (id: string) => jobs.getRunSummary(id).then(show, ignoring(NotFound));
    await pMap(wereActive, read, { concurrency: CONCURRENCY });
  }
  const jobIds = scope.jobIds && new Set<string | undefined>(scope.jobIds);
  return [...found.values()]
    .filter(({ run }) => run.startedAt >= scope.from && run.startedAt <= scope.to && (jobIds?.has(run.jobId) ?? true))
    .sort(({ run: a }, { run: b }) => b.startedAt - a.startedAt || (a.id < b.id ? 1 : -1));
}

/** What these slices leave to be listed, latest first. */
function gapsIn({ from, to, jobIds }: Scope, kept: readonly Cached<Slice>[]): Span[] {
  const slices = kept.map(({ value }) => value).sort((a, b) => b.to - a.to);
  return (jobIds ?? [undefined]).flatMap((jobId) => {
    const gaps: Span[] = [];
    let end = to;
    for (const slice of slices.filter((one) => one.jobId === undefined || one.jobId === jobId)) {
      if (slice.to < end) gaps.push({ jobId, from: slice.to + 1, to: end });
      end = Math.min(end, slice.from - 1);
    }
    return end < from ? gaps : [...gaps, { jobId, from, to: end }];
  });
}

function withoutSecrets(whole: RunSummary, cache: ReadCache, holders: Map<string, Withheld>): Slice['ended'][number] {
  const { run, version } = shortened(whole);
  const hasValues = run.parameters.length > 0 || Object.keys(run.legacyParameters).length > 0;
  const own = version || hasValues ? secretsIn(whole) : [];
  if (version) cache.noteSecrets(own);
  const withheld: Withheld[] = [];
  function withholds(value: JobParameter | RawSettings, name?: string): boolean {
    const text = JSON.stringify(value);
    const isOwn = own.some((secret) => text.includes(JSON.stringify(secret).slice(1, -1)));
    if (!isOwn && (text === '{}' || !cache.holdsSecret(value))) return false;
    if (!holders.has(text)) holders.set(text, { sameAs: run.id, version: versionOf(whole), name });
    withheld.push(holders.get(text)!);
    return true;
  }
  const parameters = run.parameters.map((one) => (withholds(one, one.name) ? { name: one.name } : one));
  const legacyParameters = withholds(run.legacyParameters) ? {} : run.legacyParameters;
  return withheld.length > 0 ? { run: { ...run, parameters, legacyParameters }, version, withheld } : { run, version };
}

/** The slices that earlier backtests kept of this period, oldest read first, unless listing again would be as quick. */
async function keptSlices({ databricks }: SetupContext, cache: ReadCache, { from, to, jobIds }: Scope) {
  const slices = cache
    .all<Slice>('listing')
    .filter(({ value }) => value.to >= from && value.from <= to && (!value.jobId || jobIds?.includes(value.jobId)))
    .sort((a, b) => a.readAt - b.readAt);
  const runs = slices.flatMap(({ value }) => value.ended).filter(({ run }) => jobIds?.includes(run.jobId!) ?? true);
  const holderIds = new Set(runs.flatMap(({ withheld = [] }) => withheld.map(({ sameAs }) => sameAs)));
  if (runs.length <= Math.max(RUNS_IN_SLICE, RUNS_WORTH_A_READ * holderIds.size)) return [];

  const holders = await readEach(holderIds, CONCURRENCY, (id) => databricks.jobs.getRunSummary(id));
  /** A repair may have given the holder other parameters. */
  const restore = ({ run, withheld = [] }: Slice['ended'][number]) =>
    withheld.every(({ sameAs, version, name }) => {
      const holder = holders.get(sameAs);
      if (!holder || holder instanceof ReadFailed || versionOf(holder) !== version) return false;
      if (name === undefined) return (run.legacyParameters = holder.legacyParameters);
      const parameter = holder.parameters.find((one) => one.name === name);
      return parameter && (run.parameters = run.parameters.map((one) => (one.name === name ? parameter : one)));
    });
  const wanted = new Set(runs);
  return slices.filter(({ value }) => value.ended.every((one) => !wanted.has(one) || restore(one)));
}
