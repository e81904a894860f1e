import { START_AT } from '../../../cli/demo/system.ts';
import { MINUTE, SECOND } from '../../../shared/util/clock.ts';
import { SWITCH_NAMES, type Switches } from '../../../simulator/index.ts';
import type { Coverage } from '../coverage.ts';
import { Dice } from '../layers/dice.ts';
import { startSimulation, type Simulation } from '../simulation.ts';
import { addCodeChanges } from './code-changes.ts';
import { injectFaults } from './faults.ts';
import { addLateInputs } from './inputs.ts';
import { CALM_JOB, planCalmJob, planHourlyJob, planJob, planStormJob, STORM_JOB } from './jobs.ts';
import { actingUntil } from './later.ts';
import { addCancellations, addEdits, addLaunch, addPause } from './operations.ts';
import { addApprovers, addRivals } from './people.ts';
import { disturbPlatform, issueCredentials } from './platform.ts';
import { addPolicyChanges } from './policy.ts';
import { addDroughts, disturbRemedies, planNeedyJob } from './remedies.ts';

const TROUBLE_MS = 25 * MINUTE;

/** A new switch goes here, or its draw would give every seed that a test names another scene. */
const DRAWN_APART = new Set<keyof Switches>(['runShowsMaxRetries']);

/** The seed's workspace, jobs and policy. */
export function sceneOf(seed: number, coverage: Coverage): Promise<Simulation> {
  const dice = new Dice(seed, 'world');
  const diceOf = (name: keyof Switches) => (DRAWN_APART.has(name) ? new Dice(seed, name) : dice);
  const switches = Object.fromEntries(SWITCH_NAMES.map((name) => [name, diceOf(name).chance(0.5)])) as Switches;
  for (const name of SWITCH_NAMES) coverage.count(`switch ${switches[name] ? 'on' : 'off'}`, name);
  // The longest outlasts either reflection window.
  const maxLagMs = dice.pick([2, 20, 20, 20, 100, 100, 400]) * SECOND;
  const plans = Array.from({ length: dice.pick([1, 2, 2, 3]) }, (_, n) => planJob(dice, `job${n}`, switches));
  const timing = { setupMs: dice.pick([1, 10]) * SECOND, repairLagMs: () => dice.between(0, maxLagMs) };
  if (dice.chance(0.15)) plans.at(-1)!.launched = true;
  const stormy = dice.chance(0.15);
  // It takes another job's place, so that the seed costs about the same.
  if (stormy) plans[0] = planStormJob(dice, START_AT + dice.between(3, 15) * MINUTE);
  const needs = new Dice(seed, 'needs');
  if (!stormy && needs.chance(0.55)) plans[0] = planNeedyJob(needs, 'job0', switches);
  if (needs.chance(0.12)) plans.push(planHourlyJob(needs));
  if (dice.chance(0.4)) plans.push(planCalmJob(dice, switches));
  const brake = stormy || dice.chance(0.15) ? { runs: dice.pick([2, 3]), minutes: 10 } : undefined;
  return startSimulation(
    { seed, switches, timing, brake, rateLimits: true, allowsRollback: dice.chance(0.9) },
    plans,
    coverage,
  );
}

/** Starts the runs and lets everything go wrong. When it resolves, no new fault will come, but a run may yet fail. */
export async function makeTrouble(seed: number, simulation: Simulation): Promise<void> {
  const { simulator, time } = simulation.system;
  const dice = new Dice(seed, 'people');
  const rotateCredentials = issueCredentials(simulation, dice);
  // Runs that end before a stack's first sweep are not its concern.
  await time.advance(5 * SECOND);

  const later = actingUntil(simulation, time.clock.now() + TROUBLE_MS);
  for (const [jobId, { settings, runs = 0, days }] of simulation.jobs) {
    const storm = settings.name === STORM_JOB;
    for (let n = runs; n > 0; n--) {
      const day = days?.[n - 1] ?? `2026-11-0${n}`;
      later(dice.between(0, (storm ? 2 : days ? 15 : 5) * MINUTE), 'run starts', () =>
        simulator.start(jobId, { job_parameters: { day } }),
      );
    }
  }
  for (const add of [addLaunch, addPause, addCancellations, addEdits, addCodeChanges, addPolicyChanges])
    add(simulation, dice, later);
  for (const add of [addDroughts, addLateInputs, disturbRemedies]) add(simulation, new Dice(seed, add.name), later);
  addRivals(simulation, dice, later);
  addApprovers(simulation, dice, later);
  disturbPlatform(simulation, dice, later, rotateCredentials);
  const heal = injectFaults(simulation, new Dice(seed, 'faults'));
  await time.advance(TROUBLE_MS);
  heal();

  simulator.timing.repairLagMs = 5 * SECOND;
  for (const [jobId, { settings }] of simulation.jobs) {
    if (settings.name !== CALM_JOB) continue;
    simulator.after(dice.between(0, 2 * MINUTE), () =>
      simulator.start(jobId, { job_parameters: { day: '2026-11-08' } }),
    );
  }
}
