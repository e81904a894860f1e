import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { HOUR } from '../../shared/util/clock.ts';
import { chain } from '../../simulator/index.ts';
import { startDeployedSystem, type DeployedSystem } from '../simulation/layers/deployed-system.ts';
import { deploy, untilSettled } from './contenders/tuckpoint.ts';
import { consumptionOf } from './day/consumption.ts';
import { figure, type Figure } from './figure.ts';
import { declaredFleet, drawDeclared } from './fleet/declared/fleet.ts';
import { MESSAGES } from './fleet/messages.ts';
import { times } from './interfaces/inputs.ts';
import { sum } from './statistics.ts';
import { workerTask, inWorkers } from './workers.ts';

const REPAIRS = 10;
const HOURS = 3;

function liveBytes(): number {
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
  return getHeapStatistics().used_heap_size;
}

/** Time and memory are those of the whole thread: the simulator and the emulators too. */
async function costOf(system: DeployedSystem, bytesBefore: number, play: () => Promise<void>) {
  const before = process.threadCpuUsage();
  await play();
  const cpu = process.threadCpuUsage(before);
  const cost = {
    calls: consumptionOf(system).databricksCalls,
    seconds: (cpu.user + cpu.system) / 1e6,
    mebibytes: (liveBytes() - bytesBefore) / 2 ** 20,
    stateBytes: system.stepFunctions.list().reduce((most, one) => Math.max(most, one.largestStateBytes), 0),
  };
  await system.close();
  return cost;
}
type Cost = Awaited<ReturnType<typeof costOf>>;

/** Ten times the fleet, or one tenth of that. */
function fleetOf(seed: number, tenth?: number) {
  const { jobs, runs } = drawDeclared(seed, 10);
  const chosen = new Set(jobs.filter((_, index) => tenth === undefined || index % 10 === tenth));
  return declaredFleet(
    [...chosen],
    runs.filter(({ job }) => chosen.has(job)),
  );
}

export async function playFleet(seed: number, tenth?: number): Promise<Cost> {
  const fleet = fleetOf(seed, tenth);
  const bytes = liveBytes();
  const { system } = await deploy(fleet, { seed });
  return costOf(system, bytes, () => system.time.advance(HOURS * HOUR));
}

/** A chain that takes two hours whatever its length, and fails at ten places along it. */
export async function playLongRun(seed: number, tasks: number): Promise<Cost> {
  const bytes = liveBytes();
  const policy = {
    jobs: [
      {
        match: { name: '*' },
        mode: 'auto' as const,
        maxRepairs: REPAIRS,
        anyDay: true,
        tasks: { '*': { idempotent: true } },
      },
    ],
  };
  const system = await startDeployedSystem({
    seed,
    policy,
    timing: { setupMs: 0, taskMs: (2 * HOUR) / tasks },
    keepRequests: false,
  });
  const fragile = Array.from({ length: REPAIRS }, (_, n) => `t${1 + (n * tasks) / REPAIRS}`);
  const behaviours = Object.fromEntries(fragile.map((key) => [key, [{ error: MESSAGES.passing.known[0] }, {}]]));
  const runId = system.simulator.start(system.addJob(chain(tasks), behaviours));
  return costOf(system, bytes, async () => {
    await untilSettled(system);
    const { result, rounds } = system.simulator.records.run(runId);
    if (result !== 'SUCCESS' || rounds.length !== REPAIRS + 1)
      throw new Error(`The run of ${tasks} tasks ended as ${result} after ${rounds.length - 1} repairs.`);
  });
}

export async function scaleFigures(seed: number): Promise<Figure[]> {
  const [tenFleets, long, short, ...fleets] = await inWorkers(
    workerTask(import.meta.url, playFleet, seed),
    workerTask(import.meta.url, playLongRun, seed, 1000),
    workerTask(import.meta.url, playLongRun, seed, 100),
    ...times(10, (tenth) => workerTask(import.meta.url, playFleet, seed, tenth)),
  );
  // A few hours of one fleet have few failures, so only the mean of all ten is a tenth of the input.
  const mean = (key: keyof Cost) => sum(fleets.map((cost) => cost[key])) / fleets.length;
  const fleet = {
    calls: mean('calls'),
    seconds: mean('seconds'),
    mebibytes: mean('mebibytes'),
    stateBytes: mean('stateBytes'),
  };
  const growth = (what: string, large: Cost, small: Cost) => {
    const tenfold = (name: string, key: keyof Cost) =>
      figure(`${what}: ${name}`, large[key], { baseline: small[key], atMost: 10 * small[key] });
    return [
      tenfold('Databricks calls', 'calls'),
      tenfold('processor time (s)', 'seconds'),
      tenfold('memory kept (MiB)', 'mebibytes'),
      figure(`${what}: largest state (bytes)`, large.stateBytes, { baseline: small.stateBytes, atMost: 32 * 1024 - 1 }),
    ];
  };
  return [
    ...growth(`Ten times the fleet, first ${HOURS} hours`, tenFleets, fleet),
    ...growth(`1,000 tasks, ${REPAIRS} repairs`, long, short),
  ];
}
