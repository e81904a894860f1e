import pMap from 'p-map';
import { rerunSafety, type Obstacle } from '../../decide/code/rerun-safety.ts';
import type { Effect, Location, Reading } from '../../effects/effect.ts';
import { parametersOfChild } from '../../effects/tasks/run-job.ts';
import { recordOf, textOf } from '../../effects/tasks/settings.ts';
import { maskLine, maskText } from '../../evidence/code/masking.ts';
import { innerSettings } from '../../model/runs/parameters.ts';
import { refersToDay } from '../../model/runs/references.ts';
import type { Job, TaskDefinition } from '../../model/runs/run.ts';
import type { JobPolicy } from '../../policy/resolve.ts';
import { maskFor, type Mask } from '../../text/known-secrets.ts';
import { CONCURRENCY } from '../context.ts';
import { hasDateParameter } from '../survey.ts';
import type { Cause, JobCheck, TaskCheck, Where } from './report.ts';

/** Where jobs and their code are: a bundle's folder, or a workspace. */
export interface JobSource {
  /** The job that a Run Job task names, unless it is not at hand. */
  job(id: string): Promise<Job | undefined>;
  policyOf(job: Job): JobPolicy;
  read(job: Job, task: TaskDefinition, policy: JobPolicy): Promise<Reading>;
  /** Where a job is defined, or one of its tasks. */
  placeOf(job: Job, task?: TaskDefinition): Where;
  /** Where a person would find a line that the reader names. Nothing, if the task's settings are what decides. */
  locate(at: Location): Where | undefined;
}

/** A job while it is checked. */
interface JobContext {
  source: JobSource;
  job: Job;
  policy: JobPolicy;
  mask: Mask;
  /** The jobs whose Run Job tasks lead here. */
  parents: readonly string[];
}

type Finding = Omit<TaskCheck, 'key' | 'type' | keyof Where>;

/** Databricks' limit on Run Job tasks within one another. */
const MAX_NESTED_JOBS = 3;

const SINGLE_TASK: Cause = {
  kind: 'policy',
  does: 'has one task, which takes a new run, and the policy has `singleTask: hold`',
  fixes: [],
};

function contextOf(source: JobSource, job: Job, parents: readonly string[] = []): JobContext {
  return { source, job, parents, policy: source.policyOf(job), mask: maskFor(job) };
}

/** Says of each task of a job whether its failure could be repaired with no person. */
export async function checkJob(source: JobSource, job: Job): Promise<JobCheck> {
  const context = contextOf(source, job);
  const { mode, modeSource, maxRepairs, singleTask } = context.policy;
  const head = { name: maskText(job.name, context.mask), ...source.placeOf(job), mode };
  if (job.continuous) return { ...head, skipped: 'Databricks restarts a continuous job itself', tasks: [] };
  if (mode === 'off') return { ...head, skipped: `it is turned off by ${modeSource}`, tasks: [] };
  if (maxRepairs === 0) return { ...head, skipped: 'its maxRepairs is 0', tasks: [] };
  const tasks = await checkTasks(context);
  if (job.tasks.length > 1 || singleTask !== 'hold') return { ...head, tasks };
  const held = tasks.map(({ beforeCell: _, ...task }): TaskCheck => {
    const causes = [{ ...SINGLE_TASK, ...source.placeOf(job) }, ...task.causes];
    return { ...task, verdict: 'no', causes };
  });
  return { ...head, tasks: held };
}

function checkTasks(context: JobContext): Promise<TaskCheck[]> {
  const { source, job } = context;
  async function checkTask(task: TaskDefinition): Promise<TaskCheck> {
    const finding = (await byChildJob(context, task)) ?? (await byCode(context, task));
    return { key: task.key, type: task.kind, ...source.placeOf(job, task), ...finding };
  }
  const enabled = job.tasks.filter(({ disabled }) => !disabled);
  return pMap(enabled, checkTask, { concurrency: CONCURRENCY });
}

/** A Run Job task is as safe as its child's worst task, unless its owner has spoken for it. */
async function byChildJob(
  { source, job, policy, parents }: JobContext,
  task: TaskDefinition,
): Promise<Finding | undefined> {
  const settings = innerSettings(task);
  const id = recordOf(settings.run_job_task).job_id;
  const isSpokenFor = policy.declaresByKey(task.key) && policy.declarationOf(task.key).idempotent !== undefined;
  if (id === undefined || isSpokenFor || !policy.readCode || parents.length === MAX_NESTED_JOBS) return undefined;
  const child = await source.job(textOf(id));
  if (!child) {
    const cause: Cause = {
      kind: 'unknown',
      does: 'runs a job that is not at hand',
      ...source.placeOf(job, task),
      fixes: [],
    };
    return rerunSafety(task.key, undefined, policy).grounds
      ? undefined
      : { verdict: 'unread', readInFull: false, tables: [], writes: [], causes: [cause] };
  }
  const given = parametersOfChild({ task, job, harmlessModules: [] }, settings, {});
  const parameters = [...child.parameters, ...Object.entries(given).map(([name, value]) => ({ name, default: value }))];
  const tasks = await checkTasks(contextOf(source, { ...child, parameters }, [...parents, job.id]));
  const any = (...verdicts: TaskCheck['verdict'][]) => tasks.some(({ verdict }) => verdicts.includes(verdict));
  const clock = tasks.find((one) => one.clock)?.clock;
  return {
    verdict: any('no', 'before-cell') ? 'no' : any('unread') ? 'unread' : any('history') ? 'history' : 'always',
    readInFull: tasks.every(({ readInFull }) => readInFull),
    tables: [...new Set(tasks.flatMap(({ tables }) => tables))],
    writes: [...new Set(tasks.flatMap(({ writes }) => writes))],
    causes: tasks.flatMap(({ causes }) => causes),
    ...(clock && { clock }),
  };
}

async function byCode({ source, job, policy, mask }: JobContext, task: TaskDefinition): Promise<Finding> {
  const shown = (text: string) => maskText(text, mask);
  const place = source.placeOf(job, task);
  const reading = policy.readCode || task.kind === 'condition' ? await source.read(job, task, policy) : undefined;
  const { grounds, obstacles, tables } = rerunSafety(task.key, reading, policy);
  const locate = (at: Location) => {
    const where = source.locate(at);
    return where && { ...where, file: where.file && shown(where.file) };
  };
  const causeOf = ({ effect: { kind, does, at, table }, fixes }: Obstacle): Cause => {
    const line = locate(at);
    return {
      kind,
      does: shown(does),
      ...(line ?? place),
      ...(line && at.text && { text: maskLine(at.text, mask) }),
      ...(table && { table: shown(table) }),
      fixes: fixes.map((fix) => ({ ...fix, advice: shown(fix.advice) })),
    };
  };
  const causes = [...inOrder(obstacles), ...tables.flatMap(({ writes }) => writes)].map(causeOf);
  const isDated = policy.anyDay || hasDateParameter(job) || refersToDay(JSON.stringify(task.settings));
  const clock = !isDated && reading?.clock && (locate(reading.clock) ?? place);
  return {
    ...(grounds ? { verdict: grounds === 'history' ? 'history' : 'always' } : verdictOver(obstacles, task)),
    readInFull: reading?.effects.every(({ kind }) => kind !== 'unknown') ?? false,
    tables: tables.map(({ declaration }) => shown(declaration.table)),
    writes: [...new Set(reading?.effects.flatMap(({ table }) => (table ? shown(table) : [])))],
    causes: grounds || obstacles.length > 0 ? causes : [{ ...undeclared(task, policy), ...place }, ...causes],
    ...(clock && { clock }),
  };
}

/** The one that a notebook comes to first is the one that decides. */
const inOrder = (obstacles: readonly Obstacle[]) =>
  obstacles.toSorted((a, b) => (a.effect.reachedFrom ?? 0) - (b.effect.reachedFrom ?? 0));

/** The code is elsewhere, where a stack could read it. Or the task's own file is missing or refused, so no line led to it. */
const wasNotOpened = ({ unopened, at }: Effect) => unopened === 'elsewhere' || (unopened && at.text === '');

function verdictOver(
  obstacles: readonly Obstacle[],
  { kind }: TaskDefinition,
): Pick<TaskCheck, 'verdict' | 'beforeCell'> {
  if (obstacles.length === 0) return { verdict: 'no' };
  const effects = obstacles.map(({ effect }) => effect);
  const unread = effects.filter(wasNotOpened);
  const isUnread = (effect: Effect) =>
    unread.some((one) => one === effect || (one.module && one.module === effect.module));
  if (effects.every(isUnread)) return { verdict: 'unread' };
  // Only the run of a notebook task shows which cells never started.
  const beforeCell = kind === 'notebook' ? (inOrder(obstacles)[0]!.effect.reachedFrom ?? 0) : 0;
  return beforeCell > 1 ? { verdict: 'before-cell', beforeCell } : { verdict: 'no' };
}

/** Nothing in the code stands in the way, and the policy does. */
function undeclared({ key }: TaskDefinition, policy: JobPolicy): Cause {
  const [does, advice] =
    policy.declarationOf(key).idempotent === false
      ? ['is declared `idempotent: false`', 'If that no longer holds, remove it from the policy.']
      : [
          'has no confirmed declaration, and the policy has `readCode: false`',
          'Declare its `writes`, or let its code be read.',
        ];
  return { kind: 'policy', does, fixes: [{ kind: 'idempotent', advice }] };
}
