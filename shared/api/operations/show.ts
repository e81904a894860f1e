import * as z from 'zod';
import { readViews } from '../../ledger/archive.ts';
import { runViewSchema } from '../../ledger/view.ts';
import { approvalSchema } from '../../model/approval.ts';
import { claimSchema, rollbackSchema } from '../../model/claims.ts';
import { eventSchema } from '../../model/events.ts';
import { outcomeSchema, undoable } from '../../model/outcome.ts';
import { isIn } from '../../model/run-record.ts';
import { runHeadingSchema, type RunRef } from '../../model/runs/ids.ts';
import { findWorkspace } from '../../services.ts';
import { NotFound } from '../../util/errors.ts';
import { openHold } from '../hold.ts';
import { defineOperation, RUN, type OperationContext } from '../operation.ts';
import { runHeadingOf } from './run-status.ts';

const runDetailsSchema = runHeadingSchema.extend({
  following: z.boolean(),
  /** Absent while the run is being followed. */
  outcome: outcomeSchema.optional(),
  /** Whether `approve` and `reject` apply, and whether `approve` may roll back. */
  answerable: z.boolean(),
  canRollBack: z.boolean(),
  events: z.array(eventSchema),
  /** The facts as last seen at each of the latest failures, and at the end. Oldest first. */
  views: z.array(runViewSchema),
  /** The requests sent, with secrets masked, oldest first. */
  requests: z.array(
    claimSchema.pick({ failure: true, kind: true, request: true, sentAt: true, reply: true, approvedBy: true }),
  ),
  rollbacks: z.array(rollbackSchema.omit({ token: true })),
  approval: approvalSchema.pick({ by: true, note: true, at: true, choices: true }).optional(),
  overrides: z.record(z.string(), z.string()),
});
export type RunDetails = z.infer<typeof runDetailsSchema>;

// These keep a response within the 6 MB that a Lambda function may return.
const MAX_VIEWS = 3;
const MAX_EVENTS = 500;
const MAX_EVENTS_WITH_REASONS = 10;

async function readRunDetails({ services: { ledger, clock, workspaces } }: OperationContext, run: RunRef) {
  const { allowsRollback } = findWorkspace(workspaces, run.workspace);
  const [{ record, claims, rollbacks }, { events }, views] = await Promise.all([
    ledger.runItems(run, { withPolicy: false }),
    ledger.events(run),
    readViews(ledger.table, run),
  ]);
  if (!record)
    throw new NotFound(
      `tuckpoint has no record of run ${run.runId} in workspace ${run.workspace}. Records are kept under a job run's id, not a task run's.`,
    );
  const following = isIn('following', record);
  const approvals = events.filter(({ type }) => type === 'approved');
  const inFull = new Set([events, approvals].flatMap((some) => some.slice(-MAX_EVENTS_WITH_REASONS)));
  const hold = openHold(record, clock.now());
  // Parsing drops the fields that the schema leaves out, such as tokens.
  return runDetailsSchema.parse({
    ...runHeadingOf(run, record),
    following,
    outcome: following ? undefined : record.outcome,
    answerable: hold !== undefined,
    canRollBack: allowsRollback && undoable(hold),
    events: events.slice(-MAX_EVENTS).map((event) => (inFull.has(event) ? event : { ...event, reasons: undefined })),
    views: views.slice(-MAX_VIEWS),
    requests: claims.sort((a, b) => a.sentAt - b.sentAt),
    rollbacks,
    approval: record.approval,
    overrides: record.overrides?.given ?? {},
  } satisfies RunDetails);
}

/** All that the ledger has on a run. It outlives the run in Databricks. */
export const show = defineOperation({
  method: 'GET',
  path: `${RUN}/show`,
  grant: 'read',
  response: runDetailsSchema,
  handler: () => readRunDetails,
});
