import { SECOND } from '../../shared/util/clock.ts';
import { chain, type Behaviours, type Outcome } from '../../simulator/index.ts';
import { Coverage } from './coverage.ts';
import type { Call, CallFault } from './layers/faults.ts';
import type { JobPlan } from './scenario/jobs.ts';
import { WRITES_NOTHING } from './scenario/tasks.ts';
import { startSimulation, type Simulation, type SimulationOptions } from './simulation.ts';

export const TABLE = 'prod.job.load';
const DAY = '2026-11-02';

/** An attempt that appends the day's rows. */
export const APPENDS: Outcome = { writes: [{ table: TABLE, rows: [{ id: `${DAY}/1`, day: DAY }] }] };

export interface Script extends Partial<SimulationOptions> {
  /** A chain. `load` declares that it writes `TABLE`, and any other task is idempotent. */
  tasks?: string[];
  behaviours: Behaviours;
  /** What `load` does when it succeeds. Default `APPENDS`. */
  clean?: Outcome;
  entry?: Partial<JobPlan['entry']>;
}

/** Starts one run of one job, with no faults, and hands the simulation to `act`. */
export async function scripted<T>(
  script: Script,
  act: (simulation: Simulation, runId: string) => Promise<T>,
): Promise<T> {
  const { tasks = ['extract', 'load'], behaviours, clean = APPENDS, entry, ...options } = script;
  const load = { tables: [TABLE], declared: true, repeatable: false, accumulates: true, unique: [], clean };
  const plan: JobPlan = {
    settings: chain(tasks, { name: 'job', parameters: [{ name: 'day', default: DAY }], max_concurrent_runs: 5 }),
    behaviours,
    tasks: Object.fromEntries(tasks.map((key) => [key, key === 'load' ? load : WRITES_NOTHING])),
    entry: {
      match: { name: 'job' },
      mode: 'auto',
      maxRepairs: 3,
      reflectionSeconds: 300,
      backoffSeconds: 0,
      refusesStaleRepairId: false,
      tasks: { load: { writes: [TABLE], rollback: true }, '*': { idempotent: true } },
      ...entry,
    },
  };
  const simulation = await startSimulation({ seed: 1, ...options }, [plan], new Coverage());
  try {
    await simulation.system.time.advance(SECOND);
    return await act(simulation, simulation.system.simulator.start([...simulation.jobs.keys()][0]!));
  } finally {
    await simulation.system.close();
  }
}

/** Meets the first call that passes the test with a fault. */
export function faultOnce(
  { system: { faultHooks } }: Simulation,
  test: (call: Call) => boolean,
  fault: CallFault,
): void {
  faultHooks.call = (call) => {
    if (!test(call)) return undefined;
    faultHooks.call = undefined;
    return fault;
  };
}

export const kindsOf = ({ witness }: Simulation, runId: string) =>
  witness.reports.filter((report) => report.runId === runId).map(({ outcome }) => outcome.kind);

export const codesOf = ({ witness }: Simulation, report: number) =>
  witness.reports.at(report)!.outcome.reasons.map(({ code }) => code);

/** A job whose failed runs get new ones, and which people can repair too. Attempts past those given append. */
export const oneTaskJob = (attempts: Outcome[]): Script => ({
  tasks: ['load'],
  behaviours: { load: () => attempts.shift() ?? APPENDS },
  entry: { singleTask: 'run-now', independentRuns: true },
  switches: { refusesSingleTaskRepair: false },
});
