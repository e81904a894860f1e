import { HOUR } from '../../../shared/util/clock.ts';
import type { Consumption } from '../day/consumption.ts';
import type { Inventory } from './inventory.ts';

// List prices in US dollars and US regions, with no free tier.

const DAYS_A_MONTH = 365 / 12;
const MILLION = 1e6;
const GIB = 2 ** 30;

/** Handlers take no virtual time to compute or to start cold, so each invocation is charged this much more. */
const COMPUTE_MS = 50;
/** What Lambda, Powertools and API Gateway log for each invocation. */
const PLATFORM_LOG_BYTES = 1000;
/** Step Functions bills one transition more than the states that are entered. */
const TRANSITIONS_AN_EXECUTION = 1;
/** Lambda keeps five long polls of 20 s open on a queue, and as few as two on an idle one. */
const pollsADay = (idle: boolean) => (idle ? 2 : 5) * 3 * 60 * 24;

/** By item, for a month of such days. */
export function monthlyBill(day: Consumption, stack: Inventory): Record<string, number> {
  const idle = day.executions === 0;
  const monthly = (count: number, price: number) => count * price * DAYS_A_MONTH;
  const gbSeconds = ((day.lambdaMs + day.invocations * COMPUTE_MS) / 1000) * stack.functionGib;
  const queueRequests = day.queueRequests + stack.polledQueues * pollsADay(idle);
  // A series is billed for the hours in which it has data, and an idle stack only counts its sweeps.
  const series = idle ? stack.schedules : stack.metricSeries;
  return {
    'Step Functions': monthly(day.transitions + day.executions * TRANSITIONS_AN_EXECUTION, 0.025 / 1000),
    Lambda: monthly(day.invocations, 0.2 / MILLION) + monthly(gbSeconds, 0.0000133334),
    'DynamoDB requests': monthly(day.writeUnits, 0.625 / MILLION) + monthly(day.readUnits, 0.125 / MILLION),
    'API Gateway': monthly(day.apiRequests, 1 / MILLION),
    'Secrets Manager and KMS': stack.secrets * 0.4 + stack.keys + monthly(day.secretReads, 0.05 / 10_000),
    'SQS, SNS, EventBridge and Scheduler':
      monthly(queueRequests, 0.4 / MILLION) +
      monthly(day.topicMessages, 0.5 / MILLION) +
      monthly(day.events + day.sweeps, 1 / MILLION),
    Logs: monthly(day.logBytes + day.invocations * PLATFORM_LOG_BYTES, 0.5 / GIB),
    Alarms: stack.alarmMetrics * 0.1,
    Metrics: series * 0.3,
    Dashboard: stack.dashboards * 3,
  };
}

/** The smallest serverless warehouse: 4 DBUs an hour at $0.70. */
const WAREHOUSE_AN_HOUR = 2.8;

export const warehouseBill = ({ warehouseAwakeMs }: Consumption): number =>
  (warehouseAwakeMs / HOUR) * WAREHOUSE_AN_HOUR * DAYS_A_MONTH;
