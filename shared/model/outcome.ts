import * as z from 'zod';
import type { Approval } from './approval.ts';
import { reasonSchema } from './reasons.ts';

/**
 * Every way that following a run can end. `error` is the name that the execution fails with. Without one it succeeds.
 * advice.ts says which need a person.
 */
export const OUTCOMES = {
  succeeded: {},
  /** A job of one task was given a new run, which is followed in its place. */
  restarted: {},
  left: {},
  observed: {},
  held: {},
  rejected: {},
  expired: {},
  exhausted: { error: 'Tuckpoint.RepairBudgetExhausted' },
  /** It failed, and `maxRepairs` is 0. */
  failed: { error: 'Tuckpoint.RunFailed' },
  unknown: { error: 'Tuckpoint.OutcomeUnknown' },
  duplicates: { error: 'Tuckpoint.DuplicatesFound' },
  unverified: { error: 'Tuckpoint.NotVerified' },
} as const satisfies Record<string, { error?: string }>;

export type OutcomeKind = keyof typeof OUTCOMES;
export const executionErrorOf = (kind: OutcomeKind): string | undefined => (OUTCOMES[kind] as { error?: string }).error;
export const outcomeKindSchema = z.enum(Object.keys(OUTCOMES) as [OutcomeKind, ...OutcomeKind[]]);

export const outcomeSchema = z.object({
  kind: outcomeKindSchema,
  reasons: z.array(reasonSchema),
  /** When this outcome was first reached. */
  at: z.number(),
  /** The failure that it is about: the id of the run's latest repair, or `original`. */
  failure: z.string(),
  /** Names this set of reasons, so that an approval can say which hold the person read. */
  id: z.string(),
  /** When a hold lapses. */
  expiresAt: z.number().optional(),
  /** The new run, after `restarted`. */
  successorId: z.string().optional(),
  /** For a hold that took the place of one which nobody had answered: the alert that they share. */
  alertId: z.string().optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;

export const alertIdOf = ({ alertId, id, at }: Outcome): string => alertId ?? `${id}-${at}`;

/** The run's approval, if it was given to this hold and not before it. */
export const approvalOf = (hold: Outcome, approval: Approval | undefined): Approval | undefined =>
  approval?.failure === hold.failure && approval.at >= hold.at ? approval : undefined;

/** Whether the run's work has been done, by itself or by a later run. */
export const isWorkDone = ({ kind, reasons }: Pick<Outcome, 'kind' | 'reasons'>): boolean =>
  kind === 'succeeded' || reasons[0]?.code === 'superseded';

/** A rollback is all or nothing: one write that cannot be undone rules it out. */
export function undoable(hold: Outcome | undefined): boolean {
  const writes = hold?.reasons.filter(({ code, effect }) => code === 'partial-write' && effect === 'hold') ?? [];
  return writes.length > 0 && writes.every(({ rollback }) => rollback);
}
