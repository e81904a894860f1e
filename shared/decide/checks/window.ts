import { hold, type Reason } from '../../model/reasons.ts';
import { isRecord, unknownKindsOf, type Parameters } from '../../model/runs/parameters.ts';
import type { TaskProgress } from '../../model/runs/progress.ts';
import { timeReferencesIn } from '../../model/runs/references.ts';
import { ownValuesLeft, parametersWithTaskTimes, reachedByEarlierTimes } from '../../model/runs/task-times.ts';
import { list } from '../../text/phrases.ts';
import { DAY, HOUR } from '../../util/clock.ts';
import { restartChainOf } from '../budget.ts';
import type { Facts } from '../facts.ts';
import { sendsTaskTimes } from '../selection.ts';
import { expectedCodeStarts } from '../start-times.ts';
import { rerunKindOf } from './consent.ts';
import { checkDay } from './day.ts';
import { checkOthersParameters } from './others-parameters.ts';
import { checkTimeOfDay } from './time-of-day.ts';

/** Would the rerun work on the same slice of data as the run did? */
export function checkWindow(facts: Facts, tasks: readonly TaskProgress[]): Reason[] {
  const keys = tasks.map(({ key }) => key);
  const sent = parametersWithTaskTimes(facts.run, sendsTaskTimes(facts, keys) ? keys : [], facts.recorded.overrides);
  return [
    ...checkKinds(facts, sent),
    ...checkReferences(facts, tasks, sent),
    ...checkEarlierTimes(facts, keys),
    ...checkOthersParameters(facts, sent),
    ...checkDay(facts, tasks),
    ...checkTimeOfDay(facts, tasks),
  ];
}

function checkKinds({ run }: Facts, sent: Parameters): Reason[] {
  const unknown = unknownKindsOf(run);
  if (unknown.length > 0) {
    return [hold('parameters-unsendable', `The run was given ${list(unknown)}, which tuckpoint cannot send again.`)];
  }
  const legacy = Object.keys(sent).filter((kind) => kind !== 'job_parameters' && kind !== 'pipeline_params');
  if (!sent.job_parameters || legacy.length === 0) return [];
  const message = `The run has both job parameters and ${list(legacy)}, which Databricks does not take in one request.`;
  return [hold('parameters-unsendable', message)];
}

function checkEarlierTimes({ run }: Facts, keys: readonly string[]): Reason[] {
  const reached = reachedByEarlierTimes(run, keys);
  if (reached.length === 0) return [];
  const message = `The run's parameters include a time that an earlier repair may have sent for another task. It would now reach ${list(reached)} too.`;
  return [hold('parameters-unsendable', message, reached)];
}

const BY_DAY = /(?:\.(?:iso_date|year|month|day|iso?_weekday)|start_date)\s*\}\}/;
const BY_HOUR = /\.hour\s*\}\}/;

/** What started the run, other than its time. A repair keeps these, and a new run has none. */
const TRIGGER_REFERENCE = /\{\{\s*(?:job\.trigger\.(?!time\.|type\b)|backfill\.)[^{}]{1,300}\}\}/g;

/** References that no literal could take the place of, and that a rerun may fill in with something else. */
function checkReferences(facts: Facts, tasks: readonly TaskProgress[], sent: Parameters): Reason[] {
  const ownValues = tasks.map(({ definition }) => {
    const { for_each_task: loop, condition_task: condition } = definition.settings;
    return [ownValuesLeft(definition, sent), condition, isRecord(loop) && loop.inputs];
  });
  const text = JSON.stringify([sent, ownValues]);
  const isNewRun = rerunKindOf(facts) === 'run-now';
  const times = timeReferencesIn(text).filter((reference) => isNewRun || !reference.includes('job.trigger.'));
  const filledAt = times.length > 0 ? Math.max(...expectedCodeStarts(facts, tasks).values()) : facts.now;
  const { firstStartedAt } = restartChainOf(facts);
  const turned = (period: number) => Math.floor(filledAt / period) > Math.floor(firstStartedAt / period);
  const hasMoved = (reference: string) =>
    BY_DAY.test(reference) ? turned(DAY) && !facts.policy.anyDay : !BY_HOUR.test(reference) || turned(HOUR);
  const moved = [
    ...new Set([...times.filter(hasMoved), ...((isNewRun && text.match(TRIGGER_REFERENCE)) || [])]),
  ].sort();
  if (moved.length === 0) return [];
  const message = `${list(moved)} cannot be sent again as the run had it, so a rerun may get another value. A time can be, if it is passed through a job parameter.`;
  return [hold('parameters-unsendable', message, moved)];
}
