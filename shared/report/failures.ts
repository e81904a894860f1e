import { adviceOnLeft, awaitsPerson } from '../model/advice.ts';
import type { Repairer } from '../model/failure.ts';
import type { OutcomeRow } from '../model/outcome-row.ts';
import { chainsOf, type Chain } from '../model/runs/chains.ts';
import { DAY, utcDateOf } from '../util/clock.ts';
import type { Resolution } from './resolutions.ts';

// From the ledger's outcomes to failures, each counted once. The report and the console's trends both start here.

/** The rows of release 0.1.0 do not say when their run failed, so a hold from before a period has to be read too. */
export const LEAD_IN_MS = 4 * DAY;

/** The start of the first of the last `days` UTC days, today included. */
export const startOfDays = (days: number, now: number): number => (Math.floor(now / DAY) - days + 1) * DAY;

export interface Failure {
  /** The outcomes of its run and of those that replaced it, in order. */
  rows: Chain<OutcomeRow>;
  latest: OutcomeRow;
  /** When it failed or, where that was not recorded, when it came to its first outcome. */
  at: number;
  resolution: Resolution;
  cause: OutcomeRow['cause'];
  team: OutcomeRow['team'];
  needsPerson: boolean;
  /** The outcomes that a person was told of. */
  pages: OutcomeRow[];
  /** Both are absent if it has not recovered, or if that was not recorded. */
  repairedBy?: Repairer;
  recoveryMs?: number;
  /** The appends that were kept from being made twice. Absent if that was not recorded. */
  prevented: OutcomeRow['appends'];
}

const isOfFirstRelease = ({ needsPerson }: OutcomeRow) => needsPerson === undefined;

const ALWAYS_TOLD = new Set(['held', 'exhausted', 'failed', 'unknown', 'duplicates', 'unverified', 'expired']);

const callsPerson = (row: OutcomeRow): boolean =>
  row.needsPerson ?? (ALWAYS_TOLD.has(row.outcome) || (row.outcome === 'left' && adviceOnLeft(row) !== undefined));

/** Release 0.1.0 named a new run only in words. */
const successorOf = ({ successorId, outcome, message }: OutcomeRow) =>
  successorId ?? (outcome === 'restarted' ? /^Run (\d+) was started in its place/.exec(message)?.[1] : undefined);

export const isRecovery = ({ outcome, code }: OutcomeRow): boolean => outcome === 'succeeded' || code === 'superseded';

/** A child run's failure is counted as its parent's, and a person's cancel is none. */
function showsFailure(row: OutcomeRow): boolean {
  if (callsPerson(row)) return true;
  if (row.outcome === 'succeeded') return isOfFirstRelease(row) ? row.repairs > 0 : row.failedAt !== undefined;
  return !['child-run', 'task-run', 'not-managed'].includes(row.code) && (row.code !== 'cancelled' || row.repairs > 0);
}

/** Of a job's runs that are left for one reason, a person is told of the day's 1st, 10th, 100th and 1,000th. */
function pagesAmong(rows: readonly OutcomeRow[]): Set<OutcomeRow> {
  const calls = rows.filter(callsPerson);
  const repeats = Map.groupBy(
    calls.filter(({ outcome }) => outcome === 'left'),
    ({ workspace, jobId, jobName, code, at }) => [workspace, jobId || jobName, code, utcDateOf(at)].join('#'),
  );
  const told = [...repeats.values()].flatMap((same) => [1, 10, 100, 1000].flatMap((nth) => same[nth - 1] ?? []));
  return new Set([...calls.filter(({ outcome }) => outcome !== 'left'), ...told]);
}

/** Every failure that these outcomes show. */
export function failuresOf(given: readonly OutcomeRow[]): Failure[] {
  const rows = given.toSorted((a, b) => a.at - b.at);
  const pages = pagesAmong(rows);
  const idIn = ({ workspace }: OutcomeRow, runId?: string) => runId && `${workspace}#${runId}`;
  return chainsOf(
    rows,
    (row) => idIn(row, row.runId)!,
    (row) => [idIn(row, row.firstRunId), idIn(row, successorOf(row))],
  )
    .filter((chain) => chain.some(showsFailure))
    .map((chain) => failureOf(chain, pages));
}

/** The end of a chain is its newest run, whose outcome can be recorded before that of the run that it replaces. */
function endOf(rows: Chain<OutcomeRow>): OutcomeRow {
  const replaced = new Map(rows.flatMap((row) => (successorOf(row) ? [[row.runId, row] as const] : [])));
  const stands = (row: OutcomeRow) => row.code !== 'child-run' && row.at > (replaced.get(row.runId)?.at ?? -Infinity);
  const last = rows.findLast(stands);
  return last ?? [...replaced.values()].reduce((a, b) => (b.repairs >= a.repairs ? b : a), rows[0]);
}

function failureOf(rows: Chain<OutcomeRow>, pages: ReadonlySet<OutcomeRow>): Failure {
  const latest = endOf(rows);
  // Its first outcome is the only one that is sure to speak of the first failure.
  const failedAt =
    rows[0].failedAt ?? rows.find((row) => row.failedAt !== undefined && row.failedAt <= rows[0].at)?.failedAt;
  const recovered = isRecovery(latest);
  const isApproved = rows.some(({ approvedBy }) => approvedBy);
  const needsPerson = rows.some(callsPerson);
  const recorded = latest.code === 'superseded' ? 'later-run' : latest.repairedBy;
  const hadHelp = needsPerson || isApproved || recorded === 'someone-else';
  const recoveredAt = recovered ? latest.recoveredAt : undefined;
  return {
    rows,
    latest,
    at: failedAt ?? rows[0].at,
    resolution: recovered ? (hadHelp ? 'helped' : 'healed') : unrecovered(latest),
    cause: rows.findLast(({ cause }) => cause)?.cause,
    team: rows.findLast(({ team }) => team !== undefined)?.team,
    needsPerson,
    pages: rows.filter((row) => pages.has(row)),
    repairedBy: recovered ? recorded : undefined,
    recoveryMs: failedAt === undefined || recoveredAt === undefined ? undefined : Math.max(0, recoveredAt - failedAt),
    prevented: preventedIn(rows),
  };
}

const unrecovered = (latest: OutcomeRow): Resolution =>
  awaitsPerson(latest.outcome) ? 'held' : successorOf(latest) ? 'repairing' : 'unrepaired';

/** An append that held the run counts only while no rerun has gone over it, or if it was rolled back first. */
function preventedIn(rows: Chain<OutcomeRow>): Failure['prevented'] {
  if (rows.some(({ outcome }) => outcome === 'duplicates' || outcome === 'unverified')) return [];
  const holds = rows.filter(({ outcome }) => awaitsPerson(outcome));
  const appends = holds.flatMap((hold) => {
    const after = rows.slice(rows.indexOf(hold) + 1);
    const isRerun = after.some(
      ({ repairs, outcome }) => repairs > hold.repairs || outcome === 'restarted' || outcome === 'unknown',
    );
    const isUndone = (table: string) => after.some(({ rolledBack }) => rolledBack?.includes(table));
    return (hold.appends ?? []).filter(({ table }) => !isRerun || isUndone(table));
  });
  if (appends.length === 0 && holds.some((hold) => !hold.appends)) return undefined;
  return [...new Map(appends.map((append) => [append.table, append])).values()];
}

/** Those that began in a period. */
export const within = (failures: readonly Failure[], from: number, to: number): Failure[] =>
  failures.filter(({ at }) => at >= from && at < to);
