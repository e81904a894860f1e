import * as z from 'zod';
import { headline } from '../text/phrases.ts';
import type { Outcome } from './outcome.ts';
import type { Reason, ReasonCode } from './reasons.ts';
import { isHarmlessToWaive, needsOwnApproval } from './waivers.ts';

// What a hold is for, and which holds belong together.

/** A rule's name or a reason's code. */
export const causeSchema = z.string().trim().min(1).max(100);

/** Version 0.1.0 stored the rule only in the message. */
const RULE_IN_MESSAGE = / failed in a way that would happen again \(rule (.+?)\): /;

/** The rule that called the error permanent, such as `permission`, or else the reason's code. */
export const causeOfReason = ({ code, rule, message }: Reason): string =>
  rule ?? (code === 'permanent-failure' ? RULE_IN_MESSAGE.exec(message)?.[1] : undefined) ?? code;

export const bindingReasons = ({ reasons }: Pick<Outcome, 'reasons'>) =>
  reasons.filter(({ effect }) => effect === 'hold');

/** What an approval of many holds has to answer: each binding reason, and under the same key what its code shows. */
export const reasonsToApprove = (hold: Pick<Outcome, 'reasons'>): Reason[] =>
  bindingReasons(hold).flatMap((reason) => (reason.shows ? [reason, { ...reason, ...reason.shows }] : [reason]));

const ERRORS = new Set<ReasonCode>(['permanent-failure', 'repeated-failure', 'input-missing']);

const holdCauseSchema = z.object({
  cause: z.string(),
  /** The first line of the reason that it is named for. */
  error: z.string(),
  /** The causes of its other reasons, and those of them that are harmless to waive. */
  further: z.array(z.string()),
  harmless: z.array(z.string()),
  /** It has a reason that no approval of many holds waives. */
  needsOwnApproval: z.boolean(),
});
export type HoldCause = z.infer<typeof holdCauseSchema>;

/** The error, if that holds the run, since it is what a person fixes. Otherwise the reason that settled the verdict. */
export function causeOf(hold: Pick<Outcome, 'reasons'>): HoldCause {
  const binding = reasonsToApprove(hold);
  // One that may lapse is not waived. It is checked again at the run's turn.
  const reasons = binding.filter(({ mayLapse }) => !mayLapse);
  const main = reasons.find(({ code }) => ERRORS.has(code)) ?? reasons[0] ?? binding[0];
  const cause = main ? causeOfReason(main) : 'unknown';
  const others = (some: Reason[]) => [...new Set(some.map(causeOfReason))].filter((other) => other !== cause);
  return {
    cause,
    error: headline(main?.message),
    further: others(reasons),
    harmless: others(reasons.filter(isHarmlessToWaive)),
    needsOwnApproval: reasons.some(needsOwnApproval),
  };
}

export const holdGroupSchema = z.object({
  cause: z.string(),
  /** In the order of their holds, oldest first. */
  runIds: z.array(z.string()),
  /** The job with the most holds comes first. */
  jobs: z.array(z.object({ jobId: z.string().optional(), jobName: z.string().optional(), runs: z.number() })),
  /** When the oldest was held, and when the first expires. */
  since: z.number(),
  expiresAt: z.number().optional(),
  /** The oldest one's error. */
  example: z.string(),
  /** What one answer has to name: the cause, and any harmless reason that every hold shares, such as `mode-ask`. */
  causes: z.array(z.string()),
  /** The holds that have other reasons than those, and so stay held. */
  further: z.array(z.object({ cause: z.string(), runIds: z.array(z.string()) })),
  /** How many holds an approval of `causes` answers. */
  approvable: z.number(),
});
export type HoldGroup = z.infer<typeof holdGroupSchema>;

export const groupedHoldSchema = holdCauseSchema.extend({
  runId: z.string(),
  jobId: z.string().optional(),
  jobName: z.string().optional(),
  at: z.number(),
  expiresAt: z.number().optional(),
});
type GroupedHold = z.infer<typeof groupedHoldSchema>;

/** Fewer holds of one cause than this are shown one by one. */
export const MANY_HOLDS = 3;

/** One workspace's holds, each in exactly one group. The largest group comes first. */
export function groupByCause(holds: readonly GroupedHold[]): HoldGroup[] {
  const oldestFirst = holds.toSorted((a, b) => a.at - b.at);
  return [...Map.groupBy(oldestFirst, ({ cause }) => cause).values()]
    .map(groupOf)
    .sort((a, b) => b.runIds.length - a.runIds.length);
}

function groupOf(holds: GroupedHold[]): HoldGroup {
  const { cause, at, error, harmless } = holds[0]!;
  const causes = [cause, ...harmless.filter((one) => holds.every((hold) => hold.harmless.includes(one)))];
  const furtherOf = (hold: GroupedHold) => hold.further.filter((one) => !causes.includes(one));
  const further = holds.flatMap((hold) => furtherOf(hold).map((one) => ({ cause: one, runId: hold.runId })));
  const expiries = holds.flatMap(({ expiresAt }) => expiresAt ?? []);
  return {
    cause,
    runIds: holds.map(({ runId }) => runId),
    jobs: [...Map.groupBy(holds, ({ jobId }) => jobId)]
      .map(([jobId, runs]) => ({ jobId, jobName: runs.at(-1)!.jobName, runs: runs.length }))
      .sort((a, b) => b.runs - a.runs),
    since: at,
    expiresAt: expiries.length > 0 ? Math.min(...expiries) : undefined,
    example: error,
    causes,
    further: [...Map.groupBy(further, (one) => one.cause)].map(([other, all]) => ({
      cause: other,
      runIds: all.map(({ runId }) => runId),
    })),
    approvable: holds.filter((hold) => !hold.needsOwnApproval && furtherOf(hold).length === 0).length,
  };
}
