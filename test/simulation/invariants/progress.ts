import { isWorkDone } from '../../../shared/model/outcome.ts';
import { isIn } from '../../../shared/model/run-record.ts';
import { HOUR, MINUTE } from '../../../shared/util/clock.ts';
import type { AttemptRecord, RunRecord } from '../../../simulator/index.ts';
import { runIdOf } from '../layers/context.ts';
import { lacksInput } from '../scenario/inputs.ts';
import { CALM_JOB, HOURLY_JOB, type JobPlan } from '../scenario/jobs.ts';
import { NODE_GB } from '../scenario/remedies.ts';
import { FAILURES, type TaskPlan } from '../scenario/tasks.ts';
import type { Simulation } from '../simulation.ts';
import { TUCKPOINT } from '../witness.ts';
import { laterSuccesses, staysReadable, worksOf, type Work } from './works.ts';

/** Once faults have stopped, no run stays failed if the simulator's records show that it is safe to repair. */
export function* progress(simulation: Simulation): Generator<string> {
  for (const work of worksOf(simulation)) {
    if (work.plan.settings.name === HOURLY_JOB) yield* unclosed(simulation, work);
    const run = work.runs.at(-1)!;
    if (run.result !== 'FAILED' || !isAllowed(simulation, work) || !isHarmless(simulation, work, run)) continue;
    if (isInDoubt(simulation, work)) {
      simulation.coverage.count('assumed', 'request in doubt');
      continue;
    }
    if (isBehindFailure(simulation, run)) {
      simulation.coverage.count('path', 'held behind an older run');
      continue;
    }
    const outcome = simulation.witness.records.get(run.id)?.outcome;
    const codes = outcome?.reasons.map(({ code }) => code).join(', ');
    yield `Run ${run.id} is safe to repair, but stays ${outcome ? `${outcome.kind} (${codes})` : 'unseen'}.`;
  }
}

/** Nothing of that job can be in the way of closing a hold. */
function* unclosed(simulation: Simulation, { jobId, runs }: Work): Generator<string> {
  if (simulation.owners.hasChanged(jobId)) return;
  for (const run of runs) {
    const record = simulation.witness.records.get(run.id);
    const later = laterSuccesses(simulation, run).find(({ startedAt }) => startedAt > run.startedAt);
    if (later && record && isIn('held', record)) yield `Run ${run.id} stays held, though ${later.id} did its work.`;
  }
}

export const repairedInCalm = (simulation: Simulation): number =>
  worksOf(simulation).filter(
    ({ plan, runs }) =>
      plan.settings.name === CALM_JOB &&
      runs.at(-1)!.result === 'SUCCESS' &&
      runs.at(-1)!.rounds.at(-1)!.by === TUCKPOINT,
  ).length;

const isPlain = ({ code }: TaskPlan) => code?.cells.every(({ effect, unknown }) => !effect && !unknown) ?? false;
const removesNothing = (task: TaskPlan) => isPlain(task) && (task.accumulates || task.tables.length === 0);
const isShownRepeatable = (task: TaskPlan) =>
  task.declared ? task.tables.length === 0 : isPlain(task) && !task.accumulates;

/** The policy allows a rerun, and no person has had a hand in it. */
function isAllowed({ system, witness, operator, owners }: Simulation, { jobId, plan, runs }: Work): boolean {
  const { entry, settings } = plan;
  const ids = runs.map(({ id }) => id);
  const rounds = runs.flatMap((run) => run.rounds);
  const tasks = settings.tasks!;
  const permitted =
    entry.mode === 'auto' &&
    !plan.changed &&
    !settings.continuous &&
    rounds.length - 1 < entry.maxRepairs &&
    entry.maxRepairsPerDay === undefined &&
    (tasks.length > 1 || entry.singleTask === 'run-now' || (!entry.singleTask && isShownRepeatable(plan.tasks.a!))) &&
    (entry.repairAfterHandlers ||
      tasks.every((one) => one.run_if !== 'ALL_DONE' || removesNothing(plan.tasks[one.task_key]!))) &&
    (entry.independentRuns || system.simulator.records.runs(jobId).length === runs.length);
  // Only the export of an attempt shows that a notebook which was saved again is as it was.
  const isShownSame = (key: string) =>
    system.simulator.switches.exportsFailedRuns &&
    runs.at(-1)!.attempts.findLast(({ taskKey }) => taskKey === key)?.ranCode;
  const meddled =
    runs.some((run) => run.rounds.slice(1).some(({ by }) => by !== TUCKPOINT) && runs.length > 1) ||
    [...operator.cancellations, ...witness.refusals].some(({ runId }) => ids.includes(runId)) ||
    owners.hasChanged(jobId) ||
    owners.hasForbiddenEdits ||
    operator.saves.some((save) => save.jobId === jobId && (save.edited || !isShownSame(save.task))) ||
    operator.pauses.some(({ from, until }) => until - from > HOUR / 2);
  return permitted && !meddled;
}

/**
 * A request whose answer was lost may have arrived, and one is all that a failure may get. If it was for a new run, any
 * run of the job that began about then may be that one. So may a person's repair, and the remedy then counts as tried.
 */
function isInDoubt({ system, witness }: Simulation, { jobId, runs }: Work): boolean {
  const run = runs.at(-1)!;
  const unanswered = [
    ...witness.senders.filter(({ ending }) => ending !== 'returned'),
    ...witness.sends
      .filter(({ exchange }) => !exchange.heardAt || !(exchange.response!.status < 500))
      .map(({ exchange }) => exchange.invocation),
  ];
  const { reasons = [] } = witness.records.get(run.id)?.outcome ?? {};
  const { code, message = '' } = reasons[0] ?? {};
  const last = run.rounds.at(-1)!;
  const seemsRemedied = last.by !== TUCKPOINT && reasons.some((one) => one.code === 'remedied');
  return unanswered.some((sender) => {
    const from = system.simulator.records.run(runIdOf(sender)!);
    if (from.id === run.id)
      return code === 'repair-unknown' || (seemsRemedied && sender.startedAt >= run.rounds.at(-2)!.endedAt!);
    return from.jobId === jobId && message.includes(from.id) && run.startedAt > sender.startedAt - 5 * MINUTE;
  });
}

/**
 * A job's approved runs stop at the first that does not succeed, as `oldest-first` demands. The hold must say so, and
 * the run that it names must truly have had a turn, and have come to no clean end after this one was queued.
 */
function isBehindFailure({ witness }: Simulation, run: RunRecord): boolean {
  const own = witness.turns.findLast(({ runId }) => runId === run.id);
  const reason = witness.records.get(run.id)?.outcome?.reasons.find(({ code }) => code === 'older-run-failed');
  if (!own || !reason) return false;
  const isUnclean = (runId: string) =>
    witness.reports.some((one) => one.runId === runId && one.at > own.queuedAt && !isWorkDone(one.outcome));
  return witness.turns.some(
    ({ runId, end }) =>
      runId !== run.id && end?.truth.jobId === run.jobId && reason.message.includes(runId) && isUnclean(runId),
  );
}

/** Its failures would pass, and no task to be rerun has written anything that it would write again. */
function isHarmless(simulation: Simulation, work: Work, run: RunRecord): boolean {
  const { system } = simulation;
  const { plan, runs } = work;
  const latest = [...new Map(run.attempts.map((attempt) => [attempt.taskKey, attempt])).values()];
  const unfinished = latest.filter(({ result }) => result !== 'SUCCESS');
  const passing = ({ result, code, error }: (typeof latest)[number]) =>
    result === 'UPSTREAM_FAILED' ||
    code === 'CLUSTER_ERROR' ||
    error === FAILURES.transient.error ||
    (error?.includes('OutOfMemoryError') && NODE_GB * (plan.entry.moreMemory ?? 1) >= plan.needsGb!) ||
    (lacksInput({ error }) && plan.input!.arrivals.has(work.day) && plan.entry.holdHours! > 1);
  // Without its termination code, a failure to start looks like any other. A cancel has the same code whether or not
  // the cluster was up, and a duration of 0 alone is no evidence that nothing ran.
  const mayHaveRun = ({ ranCode, result }: (typeof latest)[number]) =>
    ranCode || result === 'CANCELED' || (result === 'FAILED' && system.simulator.switches.omitsStatus);
  // Nothing tells a run that a task's code started through the API from one that a person started meanwhile.
  const mayHaveStarted = (key: string, other: RunRecord) =>
    other.jobId !== run.jobId &&
    runs
      .flatMap(({ attempts }) => attempts)
      .some(
        ({ taskKey, ranCode, startedAt, endedAt }) =>
          taskKey === key && ranCode && other.startedAt >= startedAt! && other.startedAt <= endedAt!,
      );
  const cannotHarm = ({ tables, repeatable }: TaskPlan, key: string) =>
    tables
      .flatMap((table) => system.simulator.records.commits(table))
      .filter(({ at }) => at >= runs[0]!.startedAt)
      // A commit that names no job may be anyone's.
      .every(({ job, origin }) =>
        runs.some(({ id }) => id === origin?.runId)
          ? repeatable && !isRemote(plan, key)
          : job && !mayHaveStarted(key, system.simulator.records.run(origin!.runId)),
      );
  return unfinished.every((attempt) => {
    const task = plan.tasks[attempt.taskKey]!;
    const key = attempt.taskKey;
    const ran = runs.flatMap(({ attempts }) => attempts.filter((one) => one.taskKey === key && mayHaveRun(one)));
    const isShown = () =>
      task.declared ||
      (staysReadable(simulation, work, key) && ran.every((one) => stoppedShort(simulation, task, one)));
    return passing(attempt) && (ran.length === 0 || (isShown() && cannotHarm(task, key)));
  });
}

/** Whether it can be seen that an attempt reached no cell with an outside effect or unknown code. */
function stoppedShort({ system }: Simulation, { code }: TaskPlan, { id, ranCode, result }: AttemptRecord): boolean {
  const reached =
    system.simulator.switches.exportsFailedRuns && ranCode && result === 'FAILED' ? code!.reached.get(id) : undefined;
  return (reached ?? code!.cells).every(({ effect, unknown }) => !effect && !unknown);
}

const isRemote = ({ settings }: JobPlan, key: string) =>
  settings.tasks!.some((task) => task.task_key === key && task.dbt_task);
