import type { Notice } from '../../../shared/model/notice.ts';
import { DAY, HOUR } from '../../../shared/util/clock.ts';
import {
  startDeployedSystem,
  type DeployedOptions,
  type DeployedSystem,
} from '../../simulation/layers/deployed-system.ts';
import type { Fleet, FleetRun } from '../fleet/fleet.ts';
import { DAY_BEGINS, Stage, timingOf, webhooksOf } from '../fleet/schedule.ts';

export type Deployment = Pick<DeployedOptions, 'seed' | 'switches' | 'rateLimits' | 'startAt'>;

/** Deploys the stack with default settings beside the fleet, and schedules the fleet's runs. The system must be closed. */
export async function deploy<Run extends FleetRun>(fleet: Fleet<Run>, deployment: Deployment) {
  const { seed, startAt = DAY_BEGINS } = deployment;
  const system = await startDeployedSystem({
    ...deployment,
    policy: fleet.policy,
    timing: timingOf(seed, fleet),
    startAt,
    keepRequests: false,
    deliversNotices: true,
    // The latencies are fixed, as they are for the baselines.
    latency: { jitter: 0 },
  });
  system.simulator.webhooks.policy = webhooksOf(seed);
  const stage = new Stage(system.simulator, fleet, system);
  stage.schedule(fleet.runs, startAt);
  /** By id, since a notice can be sent twice. */
  const notices = new Map<string, Notice>();
  system.events.on('notice', (notice) => notices.set(notice.id, notice));
  return { system, stage, notices };
}

/** Lets time pass until the workspace has nothing left to do, and for a whole hour no execution has been running. */
export async function untilSettled({ time, simulator, stepFunctions }: DeployedSystem): Promise<void> {
  const deadline = time.clock.now() + 30 * DAY;
  for (let quietHours = 0; quietHours < 2;) {
    if (time.clock.now() > deadline) throw new Error('The fleet has not settled after 30 simulated days.');
    await time.advance(HOUR);
    const busy = simulator.nextEventAt() !== undefined || stepFunctions.list().some(({ result }) => !result);
    quietHours = busy ? 0 : quietHours + 1;
  }
}
