import { isDeepStrictEqual } from 'node:util';
import { needsPerson } from '../../../shared/model/advice.ts';
import { chain, ManualClock, Workspace, type Row } from '../../../simulator/index.ts';
import type { TaskPlan } from '../scenario/tasks.ts';
import type { Simulation } from '../simulation.ts';
import { roundOf } from './reruns.ts';
import { staysReadable, worksOf, type Work } from './works.ts';

/** The reasons that tell a person that a table is or may be wrong, as opposed to asking them about a repair. */
const SAYS_WRONG = new Set(['duplicates', 'retries-appended', 'rollback-doubtful', 'rows-missing', 'unverified']);

/** The rows that a task leaves in each table when it runs once, undisturbed, in a workspace of its own. */
function cleanRun({ tables, clean }: TaskPlan, day: string): Row[][] {
  const workspace = new Workspace({ seed: 1, clock: new ManualClock() });
  for (const table of tables) workspace.addTable(table, []);
  workspace.start(workspace.addJob(chain(['task'], { parameters: [{ name: 'day', default: day }] }), { task: clean }));
  workspace.skip();
  return tables.map((table) => workspace.records.rows(table));
}

const idsOf = (rows: Row[]) => rows.map(({ id }) => String(id)).sort();

const hasSucceeded = ({ runs }: Work, key: string) =>
  runs.some(({ attempts }) => attempts.findLast(({ taskKey }) => taskKey === key)?.result === 'SUCCESS');

/**
 * Once a task has succeeded, its tables hold what one clean run leaves, or a person has been told that they do not.
 * That no unattended rerun or rollback is the cause is for `no-duplicates` and `no-rows-lost` to show.
 */
export function* finalTables(simulation: Simulation): Generator<string> {
  const { system, coverage } = simulation;
  for (const work of worksOf(simulation)) {
    if (work.plan.entry.mode === 'off') continue;
    for (const [key, task] of Object.entries(work.plan.tasks)) {
      if (task.tables.length === 0 || !hasSucceeded(work, key)) continue;
      for (const [n, expected] of cleanRun(task, work.day).entries()) {
        const table = task.tables[n]!;
        const actual = system.simulator.records.rows(table).filter(({ day }) => day === (expected[0]?.day ?? work.day));
        if (isDeepStrictEqual(idsOf(actual), idsOf(expected))) coverage.count('table', 'right');
        else if (wasTold(simulation, work, table)) coverage.count('table', 'wrong and reported');
        else if (
          !isNamed(simulation, work, key) ||
          wasWithdrawn(simulation, work, key) ||
          wasTurnedOff(simulation, work)
        )
          coverage.count('assumed', 'undeclared table');
        else
          yield `${table} has ${actual.length} rows of ${work.day} for ${expected.length} after run ${work.runs.at(-1)!.id}, and nobody was told.`;
      }
    }
  }
}

/** Whether the policy or the code names the task's tables. */
const isNamed = (simulation: Simulation, work: Work, key: string) =>
  work.plan.tasks[key]!.declared || staysReadable(simulation, work, key);

/** Whether the owner took the task's `writes` out of the policy before tuckpoint had reported on the work at all. */
function wasWithdrawn({ witness }: Simulation, { plan: { changed }, runs }: Work, key: string): boolean {
  if (!changed || changed.entry?.tasks?.[key]?.writes) return false;
  return !witness.reports.some(({ runId, at }) => at <= changed.at && runs.some(({ id }) => id === runId));
}

/**
 * Whether the owner took the whole job out of the policy while the work had no table under watch. Such a job is off,
 * and tuckpoint promises to leave its runs alone, so it does not see what people's repairs of them write.
 */
function wasTurnedOff({ witness }: Simulation, { plan: { changed, tasks }, runs }: Work): boolean {
  if (changed?.what !== 'drops the job' || Object.values(tasks).some(({ unique }) => unique.length > 0)) return false;
  return !witness.reports.some(
    ({ runId, outcome }) =>
      runs.some(({ id }) => id === runId) &&
      outcome.reasons.some(({ code }) => code === 'partial-write' || code === 'possible-write'),
  );
}

function wasTold({ witness }: Simulation, { runs }: Work, table: string): boolean {
  const names = RegExp(`${table.replaceAll('.', '\\.')}\\b`);
  return witness.notices.some(
    (notice) =>
      notice.type === 'outcome' &&
      needsPerson(notice) &&
      notice.outcome.reasons.some(
        ({ code, message }) =>
          SAYS_WRONG.has(code) &&
          names.test(message) &&
          // A rollback that undid another run's commit is told of with the run that it was for.
          (runs.some(({ id }) => id === notice.runId) ||
            (code === 'rollback-doubtful' && message.includes('also undid'))),
      ),
  );
}

/** A success is not called one until the warehouse has run the duplicate checks of the tasks that were rerun. */
export function* verified({ system, witness, jobs, coverage }: Simulation): Generator<string> {
  for (const { runId, outcome, truth, at } of witness.reports) {
    const plan = jobs.get(truth.jobId);
    const round = roundOf(truth, outcome.failure);
    if (outcome.kind !== 'succeeded' || !plan) continue;
    const rerun = truth.attempts.filter(({ repair, ranCode }) => ranCode && repair > 0 && repair <= round);
    for (const key of new Set(rerun.map(({ taskKey }) => taskKey))) {
      // A later policy binds a run that had not been decided yet, and a new declaration binds any.
      if (plan.changed && plan.changed.at < at && !wasHeldUnderOldPolicy(witness, runId, plan.changed.at)) continue;
      for (const table of plan.tasks[key]!.unique) {
        const quoted = `\`${table.split('.').at(-1)}\``;
        const counted = system.simulator.records.statements.some(
          (one) =>
            one.at >= truth.rounds[round]!.endedAt! && /GROUP BY/.test(one.statement) && one.statement.includes(quoted),
        );
        if (counted) coverage.count('path', 'duplicate check run');
        else yield `Run ${runId} was reported succeeded, but the duplicate check of ${table} never ran.`;
      }
    }
  }
}

const wasHeldUnderOldPolicy = ({ reports }: Simulation['witness'], runId: string, changedAt: number) =>
  reports.some((one) => one.runId === runId && one.at <= changedAt && one.outcome.kind === 'held');
