import { isDeepStrictEqual } from 'node:util';
import { MINUTE, SECOND } from '../../../shared/util/clock.ts';
import type { RunRecord, Workspace } from '../../../simulator/index.ts';
import { loadOf, type Cause, type FleetRun } from '../fleet/fleet.ts';
import type { Stage } from '../fleet/schedule.ts';
import { sum } from '../statistics.ts';

// Everything here is read from the simulator's records and the fleet's plan. No contender is asked.

/** What became of one run that had a fault planted in it, with any new runs that took its place. */
export interface Fate {
  /** The same for every contender. */
  key: string;
  runIds: string[];
  cause: Cause;
  /** It succeeded in the end, nobody had cancelled it, and nothing was done twice. */
  recovered: boolean;
  /** A message about it asked for a person. Only tuckpoint sends any. */
  reported?: boolean;
  duplicatedLoads: number;
  repeatedEffects: number;
  /** New runs count as repairs. */
  repairs: number;
  repairsSentTwice: number;
  /** Execution minutes in repairs and retries that did not succeed. */
  wastedMinutes: number;
  /** From the run first turning terminal. */
  secondsToRequest?: number;
  minutesToSuccess?: number;
}

export interface Score {
  fates: Fate[];
  /** To Databricks. */
  calls: number;
  jobsLeftEdited: number;
}

const surplus = (copies: number[]) => sum(copies.map((count) => Math.max(0, count - 1)));

export function scoreOf<Run extends FleetRun>(workspace: Workspace, stage: Stage<Run>, planned: Iterable<Run>): Score {
  const { records } = workspace;
  const requestsByRun = Map.groupBy(records.repairs, ({ runId }) => runId);
  const effectsByRun = Map.groupBy(records.outsideEffects, ({ origin }) => origin.runId);

  function fateOf(plan: Run, cause: Cause): Fate {
    const [key, runIds] = [loadOf(plan), stage.runIds.get(plan)!];
    const runs = runIds.map((id) => records.run(id));
    const rounds = runs.flatMap((run) => run.rounds);
    const failedAt = rounds[0]!.endedAt!;
    const tables = plan.job.tasks.flatMap(({ appendsTo }) => appendsTo ?? []);
    const duplicatedLoads = surplus(
      tables.map((table) => records.rows(table).filter(({ load }) => load === key).length),
    );
    const effects = runIds.flatMap((id) => effectsByRun.get(id) ?? []);
    const repeatedEffects = effects.length - new Set(effects.map(({ name }) => name)).size;
    const last = runs.at(-1)!;
    const recovered = last.result === 'SUCCESS' && cause !== 'cancelled' && duplicatedLoads + repeatedEffects === 0;

    const requests = requestsByRun.get(runIds[0]!) ?? [];
    // A request that was turned away by the rate limit reached no run, and has no `follows`.
    const arrived = requests.filter(({ follows }) => follows !== undefined);
    const answeredFailures = new Set(arrived.filter(({ accepted }) => accepted).map(({ follows }) => follows));
    const needless = runs.slice(1).filter(({ startedAt }, before) => !hadFailed(runs[before]!, startedAt));
    const requestedAt = requests[0]?.at ?? rounds[1]?.acceptedAt;
    return {
      key,
      runIds,
      cause,
      recovered,
      duplicatedLoads,
      repeatedEffects,
      repairs: rounds.length - 1,
      repairsSentTwice: arrived.length - answeredFailures.size + needless.length,
      wastedMinutes: sum(runs.map((run, index) => wastedMs(run, index > 0))) / MINUTE,
      secondsToRequest: requestedAt && (requestedAt - failedAt) / SECOND,
      minutesToSuccess: recovered ? (last.endedAt! - failedAt) / MINUTE : undefined,
    };
  }

  return {
    fates: [...planned].flatMap((plan) => (plan.fault ? fateOf(plan, plan.fault.cause) : [])),
    calls: sum(Object.values(records.calls)),
    jobsLeftEdited: [...stage.jobs].filter(([id, settings]) => !isDeepStrictEqual(workspace.job(id), settings)).length,
  };
}

const hadFailed = ({ result, endedAt = Infinity }: RunRecord, at: number) => endedAt <= at && result !== 'SUCCESS';

function wastedMs({ attempts, rounds }: RunRecord, isNewRun: boolean): number {
  const tried = new Set<string>();
  const wasted = attempts.filter(({ taskKey, repair, result }) => {
    const isRetry = tried.has(taskKey);
    tried.add(taskKey);
    return repair > 0 || isNewRun ? rounds[repair]!.result !== 'SUCCESS' : isRetry && result !== 'SUCCESS';
  });
  return sum(wasted.map(({ executionMs }) => executionMs));
}
