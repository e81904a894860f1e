import { Warehouse } from '../databricks/warehouse.ts';
import { unclearSendsOf } from '../decide/claims.ts';
import { decide } from '../decide/decide.ts';
import { tellOfEdits } from '../decide/remedies/history.ts';
import { gather } from '../evidence/gather.ts';
import { withoutOurEdits } from '../evidence/job-edits.ts';
import { sharingReads } from '../evidence/shared-reads.ts';
import { awaitsPerson, endsHold } from '../model/advice.ts';
import type { OutcomeKind } from '../model/outcome.ts';
import { note, type Reason } from '../model/reasons.ts';
import type { RunRecord } from '../model/run-record.ts';
import { roundIdOf } from '../model/runs/progress.ts';
import { watchesTables } from '../policy/kept.ts';
import type { Services } from '../services.ts';
import { startAction } from './actions/actions.ts';
import { followChildRun } from './actions/child-run.ts';
import { restoreIfKept } from './actions/job-edit/restore.ts';
import { followNewRun } from './actions/new-run.ts';
import { requestRefresh } from './announce.ts';
import { addToBacklog } from './backlog.ts';
import {
  finish,
  isToRepair,
  requeue,
  withUpdate,
  type DecidedContext,
  type ReconcileContext,
  type Result,
} from './context.ts';
import { recordTeam, summariseFailure } from './failure-summary.ts';
import { GATES, passGates } from './gates/gates.ts';
import { recordDecision, recordPolicy, recordFileVersions } from './journal.ts';
import { load } from './load.ts';
import { outcomeKindOf } from './outcomes.ts';
import { poll } from './polling.ts';
import { recordRerunResults } from './rerun-results.ts';
import type { State, StepInput } from './state.ts';
import { runStep } from './step.ts';
import { verifyOutcome } from './verification/outcome.ts';

/** Time for a serverless warehouse to start and answer. A statement that takes longer costs another whole pass. */
const STATEMENT_WAIT_SECONDS = 20;

/**
 * One pass of the coordinator's loop. It is level-triggered: whatever woke it, it reads the run as it is now. It changes
 * nothing in Databricks, and tells the state machine what to do next.
 */
export async function reconcile(services: Services, input: StepInput): Promise<State> {
  let before: RunRecord | undefined;
  const state = await runStep(services, { ...input, inspections: input.inspections + 1 }, async (context) => {
    before = context.record;
    const result = await pass(context, input.inspections);
    return (await restoreIfKept(context, result)) ?? result;
  });
  if (before) await requestRefresh(services, before);
  return state;
}

async function pass(start: ReconcileContext, earlierPasses: number): Promise<Result> {
  // 1. Load the run, its job and its policy.
  const current = await load(start, earlierPasses);
  if ('next' in current) return current;

  // 2. Gather the evidence.
  const { databricks } = current.workspace;
  const warehouse = new Warehouse(databricks.sql, current.services.clock, current.record.submitted, {
    waitSeconds: STATEMENT_WAIT_SECONDS,
  });
  const jobs = withoutOurEdits(databricks.jobs, current.services, current.workspace.name);
  const reader = sharingReads({ ...databricks, jobs, warehouse }, current.loaded);
  const facts = await gather(reader, current.loaded);

  // 3. Decide. If that comes to an outcome, verify what the run has left in its tables.
  const decision = decide(facts);
  const decided = { ...current, facts, reader, warehouse, decision, outcome: outcomeKindOf(decision, facts.policy) };
  await recordFileVersions(decided);
  const noted = withUpdate(decided, recordTeam(decided), await recordRerunResults(decided));
  const verified = await verifyOutcome(withUpdate(noted, await recordPolicy(noted)));
  if ('next' in verified) return verified;

  // 4. Gates. Even a safe repair or a clear outcome can have to wait.
  const { context: gated, wait } = await passGates(GATES.afterDecision, verified);
  const context = wait?.provisional ? gated : withUpdate(gated, await recordDecision(gated));
  if (wait) return requeue(context, wait.seconds, wait.reason);

  // 5. Act.
  if (context.outcome) return conclude(context, context.outcome);
  return isToRepair(context) ? startAction(context) : poll(context);

  // 6. Save: `runStep` writes the patch of whichever result was returned.
}

/** Whoever was told of a hold that has now closed by itself is told of that too. */
function noteEndOfHold({ record: { outcome }, decision }: DecidedContext): Reason[] {
  const wasHeld = outcome && (awaitsPerson(outcome.kind) || endsHold(outcome));
  const isClosed = decision.reasons[0]?.code === 'superseded';
  return wasHeld && isClosed ? [note('hold-ended', 'The run is no longer held, and needs no answer.')] : [];
}

/** Ends the execution with the outcome that the decision came to. */
async function conclude(context: DecidedContext, kind: OutcomeKind): Promise<Result> {
  const { facts, decision } = context;
  const { outcome, announced, taskNews } = context.record;
  const failure = roundIdOf(facts.run);
  // Whatever was announcing the hold's expiry has died. Holding the run again would give it another `holdHours`.
  // One that was refused has left `taskNews`, and the expiry is complete.
  const wasExpiring = outcome?.kind === 'expired' && outcome.failure === failure && !announced && !taskNews;
  if (wasExpiring && awaitsPerson(kind)) return finish(context, { kind: 'expired', reasons: outcome.reasons, failure });

  const newRunId = await followNewRun(context);
  const { patch } = await followChildRun(context);
  const { leftToChild } = patch ?? context.record;
  const childRunId = leftToChild?.failure === failure ? leftToChild.runId : undefined;
  const successorId = kind === 'restarted' ? newRunId : childRunId;
  const unanswered = facts.recorded.claims.some((claim) => unclearSendsOf(claim) > 0) || undefined;
  const leftWatched = (kind === 'left' && watchesTables(facts.policy)) || undefined;
  const tasks = facts.progress.tasks
    .filter(({ attempts, ending }) => attempts.length > 1 || ending === 'failed' || ending === 'blocked')
    .map(({ key, ending, attempts, latest }) => ({ key, ending, attempts: attempts.length, taskRunId: latest.id }));
  const held = awaitsPerson(kind) && (await addToBacklog(context));
  const reasons = [...decision.reasons, ...noteEndOfHold(context), ...tellOfEdits(facts, kind === 'succeeded')];
  const ending = { kind, reasons, failure, successorId, tasks };
  return finish(
    withUpdate(context, {
      patch: { ...patch, ...held, unanswered, leftWatched, summary: summariseFailure(context, kind) },
    }),
    ending,
    facts.recorded.rollbacks,
  );
}
