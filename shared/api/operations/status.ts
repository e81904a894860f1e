import pMap from 'p-map';
import * as z from 'zod';
import { readBrakes, readPauses } from '../../ledger/limits.ts';
import { readUnrepaired } from '../../ledger/unrepaired.ts';
import { LEDGER_CONCURRENCY } from '../../ledger/table.ts';
import { adviceInList, findingOf } from '../../model/advice.ts';
import { causeOf, groupByCause, holdGroupSchema } from '../../model/hold-cause.ts';
import { longRunSchema } from '../../model/notice.ts';
import { outcomeRowSchema } from '../../model/outcome-row.ts';
import { outcomeKindSchema } from '../../model/outcome.ts';
import { pauseSchema } from '../../model/pause.ts';
import { idSchema, runHeadingSchema } from '../../model/runs/ids.ts';
import { summaryOf } from '../../notify/next-steps.ts';
import { isEngaged } from '../../model/brake.ts';
import { findWorkspace, type Services } from '../../services.ts';
import { headline } from '../../text/phrases.ts';
import { DAY, MINUTE, SECOND } from '../../util/clock.ts';
import { editedJobSchema, listEditedJobs } from '../edited-jobs.ts';
import { openHold } from '../hold.ts';
import { defineOperation, WORKSPACE, type OperationContext } from '../operation.ts';
import { runHeadingOf } from './run-status.ts';

const statusSchema = z.object({
  workspace: z.string(),
  /** When this was read, by the clock that the other times are on. */
  at: z.number(),
  /** Oldest first. Each has the first line of its first reason; `show` has the rest. */
  holds: z.array(
    runHeadingSchema.extend({
      outcome: outcomeKindSchema,
      id: z.string(),
      at: z.number(),
      expiresAt: z.number().optional(),
      codes: z.array(z.string()),
      message: z.string(),
      /** Names its group. A stack of an earlier release does not say. */
      cause: z.string().optional(),
      /** Whether a rollback is offered, and whether `approve` may run it. */
      offersRollback: z.boolean().optional(),
      canRollBack: z.boolean(),
      offersRemedy: z.boolean().optional(),
      /** The harm to a table that an approval accepts, with what an earlier approval has waived. */
      risk: z.string().optional(),
      riskAfterRollback: z.string().optional(),
      resumesRollback: z.boolean().optional(),
    }),
  ),
  /** The listed holds by cause, the largest group first. */
  groups: z.array(holdGroupSchema).default([]),
  /** More than `holds` lists, when there are very many. */
  holdCount: z.number(),
  /** Outcomes of the last three days that need a person and are not holds, newest first. Repeats are one entry. */
  unrepaired: z
    .array(
      outcomeRowSchema
        .omit({ cause: true, approvedBy: true, outcomeId: true })
        .extend({ runs: z.number(), advice: z.string() }),
    )
    .default([]),
  /** How many older entries there was no room for. */
  unrepairedOmitted: z.number().default(0),
  /** Active runs that are far past their job's usual length. */
  longRuns: z.array(longRunSchema.extend({ runId: z.string() })).default([]),
  /** Runs that an execution is following, and how many of those are overdue. */
  followingCount: z.number(),
  stalledCount: z.number(),
  /** The first few that are overdue. */
  stalledRunIds: z.array(z.string()).default([]),
  editedJobs: z.array(editedJobSchema).default([]),
  pauses: z.array(pauseSchema),
  outages: z.array(z.object({ cause: z.string(), since: z.number(), runs: z.number() })),
  /** How far the sweep has got. Absent where there is none. */
  sweptUntil: z.number().optional(),
  /** A sweep is scheduled, and it has fallen behind or has never run. */
  sweepLate: z.boolean(),
});
export type WorkspaceStatus = z.infer<typeof statusSchema>;

/** As many as a warning can name. */
const MAX_STALLED = 10;

// This keeps a response within the 6 MB that a Lambda function may return.
const MAX_HOLDS = 1000;
/** A healthy sweep's cursor trails by up to its period, its running time and an overlap. This allows one missed sweep. */
const lateAfterMs = (sweepSeconds: number) => 2 * sweepSeconds * SECOND + 6 * MINUTE;

export async function readStatus({ services }: OperationContext, workspace: string, jobId?: string) {
  const { ledger, clock, workspaces, sweepSeconds } = services;
  const { allowsRollback } = findWorkspace(workspaces, workspace);
  const now = clock.now();
  const [held, following, pauses, brakes, cursor, unrepaired, editedJobs] = await Promise.all([
    ledger.queue('held', workspace),
    ledger.queue('following', workspace),
    readPauses(ledger.table),
    readBrakes(ledger.table, workspace),
    ledger.sweepCursor(workspace),
    listUnrepaired(ledger, workspace, now, jobId),
    listEditedJobs(ledger.table, workspace),
  ]);
  // The index does not know a run's job, so one job's holds are found only by reading them all.
  const listed = [...held.keys()].slice(0, jobId === undefined ? MAX_HOLDS : undefined);
  const records = await pMap(listed, (runId) => ledger.record({ workspace, runId }), {
    concurrency: LEDGER_CONCURRENCY,
  });
  const found = records.flatMap((record) => {
    const hold = openHold(record, now);
    if (!record || !hold) return [];
    const heading = runHeadingOf(record, record);
    if (jobId !== undefined && heading.jobId !== jobId) return [];
    const { kind: outcome, at, expiresAt, reasons } = hold;
    const message = headline(reasons[0]?.message);
    const why = causeOf(hold);
    const shown = { ...heading, outcome, at, expiresAt, message, cause: why.cause, ...summaryOf(hold, allowsRollback) };
    return [{ shown, why }];
  });
  const holds = found.sort((a, b) => a.shown.at - b.shown.at).slice(0, MAX_HOLDS);
  const sweptUntil = cursor && Math.max(cursor.seenUntil, cursor.endedUntil ?? 0);
  const stalled = [...following].filter(([, dueAt]) => dueAt < now);
  return {
    workspace,
    at: now,
    holds: holds.map(({ shown }) => shown),
    groups: groupByCause(holds.map(({ shown, why }) => ({ ...shown, ...why }))),
    holdCount: found.length + held.size - listed.length,
    ...unrepaired,
    longRuns: [...(cursor?.long ?? [])].flatMap(([runId, { told }]) => (told ? [{ runId, ...told }] : [])),
    followingCount: following.size,
    stalledCount: stalled.length,
    stalledRunIds: stalled.slice(0, MAX_STALLED).map(([runId]) => runId),
    editedJobs,
    pauses: pauses.filter(({ scope }) => (scope.workspace ?? workspace) === workspace),
    outages: brakes
      .filter(({ brake }) => isEngaged(brake, now))
      .map(({ cause, brake }) => ({ cause, since: brake.engagedAt!, runs: brake.waiting })),
    sweptUntil,
    sweepLate: sweepSeconds !== undefined && now - (sweptUntil ?? 0) > lateAfterMs(sweepSeconds),
  };
}

/** What needs a person in a workspace, or in one job. It reads the ledger alone. */
export const status = defineOperation({
  method: 'GET',
  path: `${WORKSPACE}/status`,
  grant: 'read',
  query: 'job',
  request: idSchema.optional(),
  response: statusSchema,
  handler: () => readStatus,
});

/** Long enough to outlast a weekend. */
const SHOWN_MS = 3 * DAY;
const MAX_SHOWN = 500;

/** The recent outcomes that need a person and are not holds, less those that a later outcome of the run has replaced. */
async function listUnrepaired(ledger: Services['ledger'], workspace: string, now: number, jobId?: string) {
  const all = await readUnrepaired(ledger.table, workspace, now - SHOWN_MS);
  const groups = all.filter(({ latest }) => jobId === undefined || latest.jobId === jobId);
  const listed = await pMap(
    groups.slice(0, MAX_SHOWN),
    async ({ latest, runs }) => {
      const outcome = runs === 1 ? (await ledger.record(latest))?.outcome : undefined;
      if (runs === 1 && outcome?.id !== latest.outcomeId) return [];
      const finding = outcome && findingOf(outcome);
      const row = { ...latest, ...(finding && { code: finding.code, message: headline(finding.message) }) };
      const { cause: _cause, approvedBy: _approvedBy, outcomeId: _id, ...shown } = row;
      return [{ ...shown, runs, advice: adviceInList(row) }];
    },
    { concurrency: LEDGER_CONCURRENCY },
  );
  return { unrepaired: listed.flat(), unrepairedOmitted: groups.length - listed.length };
}
