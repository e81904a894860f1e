import * as z from 'zod';
import { approvalSchema, overridesSchema } from './approval.ts';
import { leftToChildSchema, rejectionRecordSchema } from './claims.ts';
import { inputWatchSchema } from './input.ts';
import { codeWatchSchema } from './code-watch.ts';
import { submittedSchema } from './delta/submitted.ts';
import { failureSummarySchema } from './failure.ts';
import { outcomeSchema } from './outcome.ts';
import { rerunErrorsSchema } from './rerun-result.ts';

/**
 * What a reconcile decided, for the next step to carry out. The action that `kind` names has the schema of its other
 * fields. It holds no parameters: they may be secret.
 */
const intentSchema = z.looseObject({ kind: z.string(), failure: z.string(), decidedAt: z.number() });
export type Intent = z.infer<typeof intentSchema>;

export const identitySchema = z.object({ id: z.string(), name: z.string(), tags: z.record(z.string(), z.string()) });

export const rootCauseSchema = z.object({ task: z.string(), kind: z.string(), rule: z.string(), summary: z.string() });

/** A run's state in the ledger. Only the holder of its lease changes it, apart from whoever takes the lease over. */
export const runRecordSchema = z.object({
  // Who follows the run, and when the sweep steps in.
  workspace: z.string(),
  runId: z.string(),
  lease: z.string(),
  /** In the due index while the sweep has to keep an eye on the run. Both are absent otherwise. */
  queue: z.string().optional(),
  /** When the sweep should step in: the execution is then overdue, or the run is due another check. */
  dueAt: z.number().optional(),
  /** Restarts: executions in a row that the sweep has started and that never got through a reconcile. */
  revivals: z.number().optional(),
  /** Names the job changes for which the sweep last woke a held run. */
  changesKey: z.string().optional(),

  // What was last read of the run and its job, or heard by webhook.
  job: identitySchema.optional(),
  /** What the run says of its job. The policy is matched on this if it has none, or the job cannot be read. */
  jobByRun: identitySchema.optional(),
  runUrl: z.string().optional(),
  /** The most repairs that its history has shown, and that number plus the runs that it replaces. */
  repairsSeen: z.number().optional(),
  repairs: z.number().optional(),
  /** The run's end time as last seen, by which the sweep knows an ending that has been dealt with. */
  endedAt: z.number().optional(),
  /** When a webhook last said that the run had ended, and how. A read just afterwards may not show it yet. */
  heard: z.object({ at: z.number(), failed: z.boolean() }).optional(),
  /** One was heard for a run that this one replaces. */
  hasWebhook: z.boolean().optional(),
  /** How long a successful run of the job takes. 0 if none is known. */
  typicalMs: z.number().optional(),
  /** The paths and tables that its failures have said are missing. */
  inputs: inputWatchSchema.optional(),
  /** Deadlines count from these, so they outlast any one execution. */
  waiting: z.object({ on: z.string(), since: z.number() }).optional(),
  unreadableSince: z.number().optional(),

  // What the gates keep between passes.
  /** Its slot in the workspace's rate limiter for reads. */
  judgeAt: z.number().optional(),
  /** Blocked by the brake for `cause`, or with none by a pause, for its input or other runs, at most until its deadline. */
  parked: z
    .object({
      cause: z.string().optional(),
      until: z.number(),
      hasSpareRepair: z.boolean().optional(),
      forInput: z.boolean().optional(),
      forRuns: z.array(z.string()).optional(),
    })
    .optional(),
  /** The failure that has been counted towards a brake, and the one whose repair was let through as a probe. */
  counted: z.string().optional(),
  probe: z.object({ cause: z.string(), failure: z.string() }).optional(),
  submitted: submittedSchema.optional(),
  /** When an approval or a fix last gave it a place among its job's queued runs, and the older run that it waits for. */
  queuedAt: z.number().optional(),
  behind: z.string().optional(),

  // The latest decision.
  /** Names the policy that the run was last decided under, which has items of its own. */
  policyId: z.string().optional(),
  /** The latest root failure, kept for the records. */
  cause: rootCauseSchema.optional(),
  rerunErrors: rerunErrorsSchema.optional(),
  /** Names the last decision in the timeline, so that a poll which changes nothing adds nothing. */
  decisionKey: z.string().optional(),
  intent: intentSchema.optional(),
  leftToChild: leftToChildSchema.optional(),
  /** It is a child run that is repaired in its parent's place. */
  leftByParent: z.boolean().optional(),

  // How following the run ended.
  /** The latest outcome. It is out of date while the run is being followed. */
  outcome: outcomeSchema.optional(),
  /** What the records say of the failure, as of the latest outcome that was decided. */
  summary: failureSummarySchema.optional(),
  /** A request of ours had no clear answer, and could still take effect after the outcome. */
  unanswered: z.boolean().optional(),
  /** It was left with tables that are to be checked if someone repairs it. */
  leftWatched: z.boolean().optional(),
  /** A destination may show an alert for it, which has to hear of every later outcome. */
  wasHeld: z.boolean().optional(),
  /** From its latest hold. */
  watch: codeWatchSchema.optional(),
  /** Whether that outcome has been archived and published. */
  announced: z.boolean().optional(),
  /** While it has not, what its notice is to say of the tasks, packed. */
  taskNews: z.object({ packed: z.custom<Uint8Array>((bytes) => bytes instanceof Uint8Array) }).optional(),

  // What people have asked for.
  /** A person named the run, which opts it in. */
  named: z.boolean().optional(),
  /** tuckpoint started the run, so whoever asked for it follows a new run in its place. */
  launched: z.boolean().optional(),
  approval: approvalSchema.optional(),
  rejection: rejectionRecordSchema.optional(),
  overrides: overridesSchema.optional(),
  /** Who cancelled the run through tuckpoint. No repair follows unless a person asks for one. */
  cancelledBy: z.string().optional(),
});
export type RunRecord = z.infer<typeof runRecordSchema>;
export type RecordChanges = Partial<Omit<RunRecord, 'workspace' | 'runId'>>;

/** Whether the job's webhook is known to work. */
export const hasWebhook = (record: RunRecord): boolean => Boolean(record.heard ?? record.hasWebhook);

/** `closed`: it ended unsuccessfully not long ago, so someone may yet repair it by hand. */
export type Queue = 'following' | 'held' | 'closed';
export const queueOf = (queue: Queue, workspace: string): string => `${queue}#${workspace}`;
export const isIn = (queue: Queue, record: RunRecord): boolean => record.queue === queueOf(queue, record.workspace);
