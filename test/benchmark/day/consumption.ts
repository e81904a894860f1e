import { MINUTE } from '../../../shared/util/clock.ts';
import type { DeployedSystem } from '../../simulation/layers/deployed-system.ts';
import { sum } from '../statistics.ts';

const DEFAULT_STOP_MS = 10 * MINUTE;

/** For a warehouse with Databricks' default auto-stop, if statements at these times took none. */
const awakeAtDefaultStop = (times: readonly number[]) =>
  sum(times.map((at, index) => Math.min(DEFAULT_STOP_MS, (times[index + 1] ?? Infinity) - at)));

/** Everything that is billed or rationed, so far. */
export function consumptionOf(system: DeployedSystem) {
  const { lambda, executions, transitions, dynamoDb, apiRequests, secretReads, messaging, logBytes } = system.usage();
  const { calls, statements, warehouseAwakeMs } = system.simulator.records;
  const functions = Object.values(lambda);
  return {
    databricksCalls: sum(Object.values(calls)),
    statements: statements.length,
    warehouseAwakeMs,
    awakeAtDefaultStopMs: awakeAtDefaultStop(statements.map(({ at }) => at)),
    invocations: sum(functions.map(({ invocations }) => invocations)),
    lambdaMs: sum(functions.map(({ durationMs }) => durationMs)),
    sweeps: lambda.sweep?.invocations ?? 0,
    executions,
    transitions,
    readUnits: dynamoDb.readUnits,
    writeUnits: dynamoDb.writeUnits,
    apiRequests,
    secretReads,
    ...messaging,
    logBytes,
  };
}
export type Consumption = ReturnType<typeof consumptionOf>;

/** The sum of each part times its weight. */
export function combine(...parts: [weight: number, part: Consumption][]): Consumption {
  const names = Object.keys(parts[0]![1]) as (keyof Consumption)[];
  const totals = names.map((name) => [name, sum(parts.map(([weight, part]) => weight * part[name]))]);
  return Object.fromEntries(totals) as Consumption;
}
