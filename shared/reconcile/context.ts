import type { Warehouse } from '../databricks/warehouse.ts';
import type { Decision } from '../decide/decide.ts';
import type { Facts, LoadedRun } from '../decide/facts.ts';
import type { Audit } from '../decide/writes/audit.ts';
import { withMissingRows } from '../decide/rollback/put-back.ts';
import type { EvidenceReader } from '../evidence/reader.ts';
import type { RunItems } from '../ledger/ledger.ts';
import type { Rollback } from '../model/claims.ts';
import type { OutcomeKind } from '../model/outcome.ts';
import type { RecordChanges, RunRecord } from '../model/run-record.ts';
import { resolveForRun, type KeptPolicy } from '../policy/kept.ts';
import type { JobPolicy } from '../policy/resolve.ts';
import type { Policy } from '../policy/schema.ts';
import type { Services, Workspace } from '../services.ts';
import type { Conclusion } from './outcomes.ts';
import type { ActionStep, State } from './state.ts';

export interface Update {
  /** Changes to the run's record. */
  readonly patch?: RecordChanges;
  /** What the state machine's Choice states test. */
  readonly status?: Partial<Pick<State, 'ended' | 'repairs' | 'budget'>>;
}

/** What a step knows of one run. It is never changed: `withUpdate` makes another. */
export interface ReconcileContext extends Update {
  readonly services: Services;
  readonly workspace: Workspace;
  /** As they were read when the step began. */
  readonly runItems: RunItems;
  /** With the updates so far, which are not saved until the step returns. */
  readonly record: Readonly<RunRecord>;
  /** By the job as last seen. */
  readonly policy: JobPolicy;
  readonly now: () => number;
}

export interface LoadedContext extends ReconcileContext {
  readonly loaded: LoadedRun;
  readonly running: boolean;
  /** How long the run has been as it is now, and when the wait for that to change runs out. */
  readonly waitedMs: number;
  readonly deadline: number;
}

export interface DecidedContext extends LoadedContext {
  readonly facts: Facts;
  readonly reader: EvidenceReader;
  /** The reader's, which knows of the statements that are still running. */
  readonly warehouse: Warehouse;
  readonly decision: Decision;
  /** Absent if the decision is to wait or to repair. */
  readonly outcome?: OutcomeKind;
  /** The histories that were checked after a success, which show what the repair itself wrote. */
  readonly verifiedAudits?: readonly Audit[];
  /** The checks of a failed run's finished tasks are waiting for evidence. */
  readonly evidencePending?: boolean;
}

export const isToRepair = ({ decision, outcome }: DecidedContext): boolean => !outcome && decision.verdict === 'repair';

/** The policy for a run's job as last seen. No entry can speak for a run that has never been read: defaults apply. */
export function policyOf(policy: Policy, { workspace, named, job, jobByRun }: RunRecord, kept?: KeptPolicy): JobPolicy {
  const identity = job ?? jobByRun;
  if (identity) return resolveForRun(policy, identity, { workspace, named, kept });
  return resolveForRun({ ...policy, jobs: undefined }, { id: '', name: '', tags: {} }, { workspace, named, kept });
}

export const withUpdate = <C extends ReconcileContext>(context: C, ...updates: Update[]): C =>
  updates.reduce(applyUpdate, context);

function applyUpdate<C extends ReconcileContext>(context: C, { patch, status }: Update): C {
  if (!patch && !status) return context;
  const record = { ...context.record, ...patch };
  return {
    ...context,
    record,
    policy: policyOf(context.services.policy, record, context.runItems.kept),
    patch: { ...context.patch, ...patch },
    status: { ...context.status, ...status },
  };
}

/** How a step ends: what the state machine is to do next, and the patch to save first. */
export type Result = Update &
  (
    | { next: 'wait'; seconds: number; reason: string }
    | { next: ActionStep }
    | { next: 'finish'; ending: Conclusion }
    | { next: 'hand-over'; reason: string }
  );

/** Reconcile again after `seconds`. The reason is logged. */
export const requeue = ({ patch, status }: Update, seconds: number, reason: string): Result => ({
  patch,
  status,
  next: 'wait',
  seconds,
  reason,
});

export const proceedTo = ({ patch, status }: Update, next: ActionStep): Result => ({ patch, status, next });

/** However the run ends, its reasons tell of rows that were rolled back and not written again. */
export function finish(
  { patch, status, runItems }: ReconcileContext,
  ending: Conclusion,
  rollbacks: readonly Rollback[] = runItems.rollbacks,
): Result {
  // A new run is still to write the rows.
  const reasons = ending.kind === 'restarted' ? ending.reasons : withMissingRows(ending.reasons, rollbacks);
  return { patch, status, next: 'finish', ending: { ...ending, reasons } };
}

/** Another execution has the lease, so nothing is saved. */
export const handOver = ({ status }: Update, reason = 'lease-lost'): Result => ({ status, next: 'hand-over', reason });
