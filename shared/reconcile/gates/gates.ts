import type { Decision } from '../../decide/decide.ts';
import { withUpdate, type ReconcileContext, type Update } from '../context.ts';
import { awaitReportedFailure } from './api-lag.ts';
import { awaitBackoff } from './backoff.ts';
import { applyBrake, awaitBrakeRelease } from './brake.ts';
import { countAgainstDailyCap } from './daily-cap.ts';
import { awaitInput, watchInputs } from './input.ts';
import { lockJob } from './job-lock.ts';
import { awaitOtherRuns, blockIfOthersActive } from './other-runs.ts';
import { awaitResume, blockIfPaused, checkPause } from './pause.ts';
import { limitReads, limitRequests } from './rate-limiter.ts';
import { awaitRunAhead, blockIfBehind } from './turn.ts';
import { awaitWarehouse } from './warehouse.ts';

// The decision says whether a repair is safe. A gate says only "not yet".

export interface Wait {
  seconds: number;
  reason: string;
  /** The decision was made on part of the evidence, so it is kept out of the timeline. */
  provisional?: boolean;
}

/** With no `wait`, the gate is open. Its patch is saved either way. */
export interface GateResult extends Update {
  wait?: Wait;
  /** The decision as the timeline and later gates are to see it, if the gate has changed its timing. */
  decision?: Decision;
}

export type Gate<C extends ReconcileContext = ReconcileContext> = (context: C) => GateResult | Promise<GateResult>;

/** Every gate, by where in the loop it stands, and in the order that they are asked. */
export const GATES = {
  /** These do not read the run, so thousands of blocked runs put no load on a Jobs API that is in trouble. */
  whileBlocked: [awaitResume, awaitBrakeRelease, awaitInput, awaitOtherRuns],
  /** So does this, for a run that is queued behind an older one. */
  whileQueued: [awaitRunAhead],
  beforeGather: [limitReads],
  afterDecision: [
    blockIfBehind,
    awaitWarehouse,
    watchInputs,
    applyBrake,
    awaitBackoff,
    awaitReportedFailure,
    blockIfOthersActive,
    blockIfPaused,
  ],
  /** For a repair or a new run. */
  beforeRerun: [lockJob, limitRequests],
  /** For every action: a pause, or another run's repair, may have come since the decision. */
  beforeClaim: [checkPause, countAgainstDailyCap],
};

/** Asks each gate until one says to wait. Returns the context with the patches of those that were asked. */
export async function passGates<C extends ReconcileContext>(
  gates: readonly Gate<NoInfer<C>>[],
  start: C,
): Promise<{ context: C; wait?: Wait }> {
  let context = start;
  for (const gate of gates) {
    const { wait, decision, ...update } = await gate(context);
    context = { ...withUpdate(context, update), ...(decision && { decision }) };
    if (wait) return { context, wait };
  }
  return { context };
}
