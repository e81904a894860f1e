import * as z from 'zod';
import { digest } from '../util/digest.ts';
import type { Approval, Overrides } from './approval.ts';
import type { JobEdit } from './job-edit.ts';
import type { InputWatch } from './input.ts';
import type { CodeWatch } from './code-watch.ts';
import { reasonSchema, rollbackOfferSchema } from './reasons.ts';
import { replySchema, rerunSchema } from './runs/requests.ts';

// What tuckpoint itself has done about a run. The ledger stores it and the decision reads it.

/** The right to send the one request for a failure. It is written before the request leaves. */
export const claimSchema = z.object({
  /** The repair that this one follows, or `original`. */
  failure: z.string(),
  /** Unique to one invocation of the sender, so that a retried step is a stranger to its own earlier claim. */
  token: z.string(),
  kind: z.enum(rerunSchema.options.map(({ shape }) => shape.kind.value)),
  /** With secrets masked. `requestKey` names the real one. */
  request: z.record(z.string(), z.unknown()),
  requestKey: z.string(),
  /** The fields that its action added to the decision's request. `requestKey` does not cover them. */
  extra: z.record(z.string(), z.unknown()).optional(),
  sentAt: z.number(),
  /** Absent while the request is in flight, and for good if its sender died. */
  reply: replySchema.optional(),
  /** Earlier sends of this request that may have arrived. */
  unclearSends: z.number(),
  approvedBy: z.string().optional(),
  /** A person chose which tasks to rerun. */
  tasksChosen: z.boolean(),
  /** The job was edited for it. */
  borrowed: z.boolean().optional(),
  /** Keys of the job changes and renamed wheels that this request went ahead over. They do not hold the next failure. */
  changes: z.array(z.string()),
});
export type Claim = z.infer<typeof claimSchema>;

/** The right to roll one table back for a failure. It too is written before the statement leaves. */
export const rollbackSchema = z.object({
  failure: z.string(),
  token: z.string(),
  offer: rollbackOfferSchema,
  /** The table's newest version when the offer was last checked. */
  headVersion: z.number(),
  approvedAt: z.number(),
  startedAt: z.number(),
  statementId: z.string().optional(),
  /** `failed` changed nothing. After `doubtful`, a person has to look at the table. */
  state: z.enum(['started', 'done', 'failed', 'doubtful']),
  /** It failed only in that its statement never ran, so its approval is not used up. */
  neverRan: z.boolean().optional(),
  /** The commit that it made. */
  version: z.number().optional(),
  message: z.string().optional(),
  /** The person who ran it with their own credentials. */
  runBy: z.string().optional(),
  /** It is a RESTORE that history showed, and that tuckpoint had no part in. */
  elsewhere: z.boolean().optional(),
  /** It undoes the rollback that made this version. */
  reverses: z.number().optional(),
});
export type Rollback = z.infer<typeof rollbackSchema> & {
  /** The run that it was made in, if this run replaces that one. It is set on loading, and is not stored. */
  inheritedFrom?: string;
};

/** Whether it answers this failure of the run itself. Every run calls its first failure `original`. */
export const isForRound = ({ failure, inheritedFrom }: Rollback, roundId: string): boolean =>
  failure === roundId && inheritedFrom === undefined;

/** Names the rollback's ledger item among those of its run. */
export function slotOf({ failure, offer, elsewhere, version, reverses }: Rollback): string {
  const kind = elsewhere ? `#${version}` : reverses === undefined ? '' : `#undo-${reverses}`;
  return `${failure}#${digest(offer.table)}${kind}`;
}

/** Whether a new rollback would take the ledger item of a known one. */
export const sharesSlot = (known: Rollback, rollback: Rollback): boolean =>
  isForRound(known, rollback.failure) && slotOf(known) === slotOf(rollback);

/** It failed, or neither Databricks nor history has shown that it arrived. A person may ask for it again. */
export const leftNoTrace = ({ state, statementId, version }: Rollback): boolean =>
  state === 'failed' || (state === 'doubtful' && statementId === undefined && version === undefined);

/** What a new run of a one-task job inherits from the runs that it replaces. */
export const restartChainSchema = z.object({
  /** How many runs came before it. Each counts as a repair. */
  repairs: z.number(),
  firstStartedAt: z.number(),
  /** For the records: when the first of them failed, and who last approved a new run. */
  firstFailedAt: z.number().optional(),
  approvedBy: z.string().optional(),
  /** Each of them, and the failure at which it was replaced. */
  replaced: z.array(z.object({ runId: z.string(), failure: z.string() })),
  /** Fingerprints of their errors. */
  errors: z.array(z.string()),
  /** The last of them could not get or keep its machines. */
  lackedCapacity: z.boolean().optional(),
  /** How many of them failed before any code began. */
  launchFailures: z.number().optional(),
  /** Keys of the late inputs that had arrived for them. */
  inputs: z.array(z.string()).optional(),
});
export type RestartChain = z.infer<typeof restartChainSchema>;

/** A link in a chain of runs. Until Databricks has answered, any run that started meanwhile may be the new one. */
export const restartSchema = z.object({
  fromRunId: z.string(),
  toRunId: z.string().optional(),
  unanswered: z.boolean(),
  firstSentAt: z.number(),
  lastSentAt: z.number(),
  ancestry: restartChainSchema,
});
export type Restart = z.infer<typeof restartSchema>;

export const rejectionRecordSchema = z.object({ failure: z.string(), by: z.string(), note: z.string().optional() });

/** A failure that was left to the child run of a Run Job task. */
export const leftToChildSchema = z.object({ failure: z.string(), runId: z.string(), reason: reasonSchema });

export interface RecordedState {
  claims: readonly Claim[];
  rollbacks: readonly Rollback[];
  /** Those of the run's job. */
  restarts: readonly Restart[];
  jobEdits?: readonly JobEdit[];
  /** The most repairs that the run's history has ever shown. A reply with fewer is stale. */
  repairsSeen: number;
  inputs?: InputWatch;
  watch?: CodeWatch;
  overrides?: Overrides;
  approval?: Approval;
  cancelledBy?: string;
  launched?: boolean;
  leftToChild?: z.infer<typeof leftToChildSchema>;
  leftByParent?: boolean;
  rejection?: z.infer<typeof rejectionRecordSchema>;
}
