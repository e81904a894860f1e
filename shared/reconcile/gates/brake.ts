import { budgetOf, currentApproval, repairsSpent } from '../../decide/budget.ts';
import type { Facts, LoadedRun } from '../../decide/facts.ts';
import { failedAgainAtOnce } from '../../decide/launches.ts';
import { changeBrake } from '../../ledger/limits.ts';
import { isEngaged, outageIdOf, type Brake } from '../../model/brake.ts';
import { wait } from '../../model/reasons.ts';
import { roundIdOf } from '../../model/runs/progress.ts';
import { isToRepair, type DecidedContext, type ReconcileContext, type Update } from '../context.ts';
import {
  afterFailure,
  afterProbe,
  afterTakingProbe,
  brakePollSeconds,
  DEFAULT_BRAKE,
  probePassed,
  sharedCauseOf,
} from './brake-state.ts';
import type { Gate } from './gates.ts';

// The brake is a circuit breaker, one for each cause of failure in a workspace. Its transitions are in brake-state.ts.

const change = ({ services, record }: ReconcileContext, cause: string, how: Parameters<typeof changeBrake>[3]) =>
  changeBrake(services.ledger.table, record.workspace, cause, how);

const waitFor = (brake: Brake, { services }: ReconcileContext) => ({
  seconds: Math.min(Math.ceil(brakePollSeconds(brake) * (0.5 + Math.random() / 2)), services.maxPollSeconds),
  reason: 'outage',
});

/**
 * Counts a failure that is to be repaired towards the brake for its cause, and blocks the run if the brake is engaged
 * and the run is not a probe. A person's approval goes past the brake.
 */
export const applyBrake: Gate<DecidedContext> = async (context) => {
  if (!isToRepair(context)) return {};
  const { services, record, facts, decision, deadline } = context;
  const now = context.now();
  const cause = sharedCauseOf(facts);
  const failure = roundIdOf(facts.run);
  // A probe is sent to find out whether the cause has cleared, and a release shows that it has.
  const withoutBackoff = { ...decision, until: 0 };
  if (record.probe?.failure === failure) return { decision: withoutBackoff };
  if (cause === undefined || currentApproval(facts)) return {};

  const { runs = DEFAULT_BRAKE.runs, minutes = DEFAULT_BRAKE.minutes } = services.policy.brake ?? {};
  const endedAt = facts.run.endedAt || now;
  // A probe that has failed again is not one more run waiting, and a few runs' quick retries are no outage.
  const isNew = (one: Brake) =>
    isEngaged(one, now) ? record.counted === undefined : record.counted !== failure && !failedAgainAtOnce(facts);
  const { brake } = await change(context, cause, (one) =>
    isNew(one) ? afterFailure(one, endedAt, now, { runs, minutes }) : undefined,
  );
  if (!isEngaged(brake, now)) {
    const cleared = endedAt < brake.releasedAt && facts.policy.backoffSeconds === undefined;
    return { patch: { counted: failure }, decision: cleared ? withoutBackoff : decision };
  }
  // If this fails, the next run to reach the brake tries again.
  await announceOutage(context, cause, brake).catch((error: unknown) => warnUnannounced(context, error));

  const message = `Many runs have failed for the same cause (${cause}). The repair waits until it has cleared.`;
  return {
    wait: waitFor(brake, context),
    patch: { counted: failure, parked: { cause, until: deadline, hasSpareRepair: hasSpareRepair(facts) } },
    decision: { ...decision, verdict: 'wait', reasons: [wait('outage', message), ...decision.reasons] },
  };
};

/** Keeps a run blocked until the brake is released, or lets it through as a probe. */
export const awaitBrakeRelease: Gate = async (context) => {
  const { parked: blocked, counted = '' } = context.record;
  if (blocked?.cause === undefined) return {};
  const now = context.now();
  const { brake, changed } = await change(context, blocked.cause, (one) =>
    isEngaged(one, now) ? afterTakingProbe(one, now, blocked.hasSpareRepair ?? false) : undefined,
  );
  if (changed) return { patch: { probe: { cause: blocked.cause, failure: counted } } };
  return isEngaged(brake, now) ? { wait: waitFor(brake, context) } : {};
};

/** Whether a probe could fail and leave the run another repair. An error that no rule knows gets only one. */
const hasSpareRepair = (facts: Facts): boolean =>
  budgetOf(facts) - repairsSpent(facts) > 1 &&
  (facts.policy.repairOn === 'any' ||
    [...facts.failures.values()].flat().every(({ cause }) => cause.kind === 'transient'));

const warnUnannounced = ({ services }: ReconcileContext, error: unknown) =>
  services.log.warn('The notice of an outage could not be queued', { error: String(error) });

/** Published before it is marked as told, so a crash repeats it. Delivery drops the repeat by its id. */
async function announceOutage(context: DecidedContext, cause: string, { engagedAt, told, waiting }: Brake) {
  if (told) return;
  const { workspace } = context.record;
  await context.services.notices?.publish({
    type: 'outage',
    id: outageIdOf(workspace, cause, engagedAt!),
    at: context.now(),
    workspace,
    cause,
    state: 'began',
    runs: waiting,
    example: [...context.facts.failures.values()].flat()[0]?.cause.summary ?? '',
  });
  await change(context, cause, (one) => (one.engagedAt === engagedAt ? { ...one, told: true } : undefined));
}

/** Tells the brake how this run's probe went, once that is clear. */
export async function reportProbe(context: ReconcileContext, loaded: LoadedRun): Promise<Update> {
  const { probe, workspace, runId, revivals: restarts } = context.record;
  if (!probe || probe.failure === roundIdOf(loaded.run)) return {};
  const passed = probePassed(loaded);
  if (passed === undefined) return {};
  const { cause } = probe;
  const now = context.now();
  const { brake } = await change(context, cause, (one) => afterProbe(one, runId, passed, now));
  // If this fails, the step is retried with its probe still open, and comes here again.
  if (brake.ended?.by === runId && !isEngaged(brake, now)) {
    const { engagedAt, runs } = brake.ended;
    const id = `recovery-${workspace}-${cause}-${engagedAt}`;
    await context.services.notices
      ?.publish({ type: 'outage', id, at: now, workspace, cause, state: 'ended', runs, example: '' })
      .catch((error: unknown) => {
        // An execution has died of this already, and raised an alarm. The run's own outcome must not go the same way.
        if (!restarts) throw error;
        warnUnannounced(context, error);
      });
  }
  return { patch: { probe: undefined } };
}
