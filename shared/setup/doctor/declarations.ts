import { takesIn } from '../../model/delta/table-name.ts';
import type { Job } from '../../model/runs/run.ts';
import { isGlob } from '../../policy/glob.ts';
import { matchesJob } from '../../policy/match.ts';
import type { TableDeclaration } from '../../policy/schema.ts';
import { count, list } from '../../text/phrases.ts';
import type { TaskCheck } from '../check/report.ts';
import { beyondCode, outsideEffectOf, mayDependOnDay, needsNoWrites, type CodeSurvey } from '../check/survey.ts';
import { policyFor, type SetupContext } from '../context.ts';
import { DRILL_JOBS } from '../drill/job.ts';
import { describeJob } from '../jobs.ts';
import {
  appendsOf,
  declaredNames,
  declaredWrites,
  hasDateParameter,
  retriedAppends,
  type JobWrites,
  type Survey,
} from '../survey.ts';
import { broken, orOk, warning, type Finding } from './finding.ts';

/** The tables that no declaration covers, by name or through a schema that does not list them under `except`. */
function notAmong(declared: readonly TableDeclaration[], tables: Iterable<string>): string[] {
  return [...tables].filter((name) => !declared.some((one) => takesIn(one, name)));
}

/** The policy against what the jobs were seen to write. */
export function checkWrites(context: SetupContext, survey: Survey, code: CodeSurvey = new Map()): Finding[] {
  const { jobs, lineageFailure } = survey;
  const omissions = [
    ...jobs.flatMap((writes) => checkOmissions(context, writes, code.get(writes.job.id))),
    ...notChecked(context, survey),
  ];
  const retries = jobs.flatMap(checkRetries);
  if (lineageFailure) {
    const message = `Lineage cannot be read, so only declared tables were examined: ${lineageFailure}`;
    const fix =
      'Grant USE SCHEMA on system.access, and SELECT on its table_lineage. Until then the daily audit cannot see a write to a table that nothing names.';
    return [warning('tables', message, fix), ...omissions, ...retries];
  }
  return [
    ...orOk(omissions, 'tables', 'Lineage shows no table that the policy omits.'),
    ...orOk(retries, 'retries', 'No task that was seen to append has retries.'),
  ];
}

function checkRetries(writes: JobWrites): Finding[] {
  const fix =
    'Set max_retries: 0 on the task and, on serverless compute, disable_auto_optimization: true. Or make the write a MERGE or replaceWhere.';
  return retriedAppends(writes).map(({ key, table }) => {
    const message = `${key} of ${describeJob(writes.job)} appends to ${table}, and Databricks may retry it, which can append twice before tuckpoint is asked.`;
    return warning('retries', message, fix, writes.job.id);
  });
}

/** What was not read must not pass for sound. A declared table that cannot be read has a finding of its own. */
function notChecked(context: SetupContext, { jobs, unreadable, unanswered }: Survey): Finding[] {
  const declared = declaredNames(context, jobs);
  const unread = [...unanswered, ...[...unreadable].filter(([table]) => !declared.has(table))];
  const fix = 'Run it again, with --job if there are many jobs, and grant SELECT on any table that is refused.';
  return [
    ...unread.map(([table, why]) => warning('tables', `Who writes ${table} was not checked: ${why}`, fix)),
    ...jobs.flatMap(({ job, gap }) => {
      const message = `The writes of ${describeJob(job)} were not all checked: ${gap}.`;
      return gap ? warning('tables', message, "Compare each task's `writes` with its code.", job.id) : [];
    }),
  ];
}

function checkOmissions(context: SetupContext, writes: JobWrites, code?: ReadonlyMap<string, TaskCheck>): Finding[] {
  const { job, tasks, possible, unattributed, elsewhere } = writes;
  const { declarationOf } = policyFor(context, job);
  const findings: Finding[] = [];
  const report = (message: string, fix: string, level = warning) =>
    findings.push(level('tables', message, fix, job.id));

  for (const [key, tables] of possible) {
    const { idempotent, writes: declared } = declarationOf(key);
    const omitted = list(notAmong(declared ?? [], beyondCode(code?.get(key), tables)));
    if (idempotent || !declared || !omitted) continue;
    const message = `${key} of ${describeJob(job)} may write ${omitted}, which its \`writes\` omits: commits that name no task were made while it ran.`;
    report(message, `Add ${omitted} to the task's \`writes\`, unless its code cannot write there.`);
  }
  for (const { key } of job.tasks) {
    const { idempotent, writes: declared } = declarationOf(key);
    const [task, written] = [code?.get(key), [...(tasks.get(key)?.keys() ?? [])]];
    // `writes` gains the tables that the code shows, and cannot clear an outside effect.
    const isByCode = declared !== undefined || needsNoWrites(task);
    const omitted = notAmong(declared ?? [], isByCode ? beyondCode(task, written) : written);
    if (idempotent || omitted.length === 0 || (!declared && outsideEffectOf(task))) continue;
    const seen = `${key} of ${describeJob(job)} writes ${list(omitted)}`;
    if (declared) {
      const fix = `Add ${list(omitted)} to the task's \`writes\`.`;
      report(`${seen}, which its \`writes\` omits. A rerun could write there twice.`, fix, broken);
    } else if (isByCode) {
      const fix = `Declare writes: [${written.join(', ')}].`;
      report(`${seen}, which its code does not show. A rerun could write there twice.`, fix, broken);
    } else {
      const fix = `If it has no other effect, declare writes: [${omitted.join(', ')}].`;
      report(`${seen}, and has no declaration, so its failures are held.`, fix);
    }
  }
  for (const { key, table } of appendsOf(writes).filter((append) => declarationOf(append.key).idempotent)) {
    const message = `${key} of ${describeJob(job)} is declared idempotent, but appends to ${table}.`;
    report(message, 'Unless it deletes first or uses txnAppId, declare `writes` in place of `idempotent`.');
  }

  const declared = declaredWrites(context, job);
  const unshown = [...(code?.values() ?? [])].reduce((left, task) => beyondCode(task, left), unattributed);
  const unclaimed = notAmong(declared, unshown);
  if (unclaimed.length > 0 && !job.tasks.every(({ key }) => declarationOf(key).idempotent)) {
    const message = `Lineage shows ${describeJob(job)} writing ${list(unclaimed)}, which the policy omits. History does not say which task did.`;
    report(message, 'Add each to the `writes` of the task that writes it.');
  }
  if (elsewhere && declared.length > 0) {
    const message = `Lineage shows ${describeJob(job)} writing outside tables, which no history shows.`;
    report(message, 'Remove `writes` from the task that does so.');
  }
  return findings;
}

export function checkDrafts(context: SetupContext, jobs: readonly Job[]): Finding[] {
  const fix = "Check each against the task's code, and delete its `confirmed: false`.";
  return jobs.flatMap((job) => {
    const { declarationOf } = policyFor(context, job);
    const keys = job.tasks.map(({ key }) => key).filter((key) => declarationOf(key).confirmed === false);
    const message = `${describeJob(job)} has ${count(keys.length, 'unconfirmed draft')}, so a failure of ${list(keys)} is held.`;
    return keys.length > 0 ? warning('policy', message, fix, job.id) : [];
  });
}

export function checkDates(context: SetupContext, jobs: readonly Job[], code: CodeSurvey): Finding[] {
  const fix =
    'Add a job parameter whose default is {{job.start_time.iso_date}}, and use it in the code. If the day does not matter, set anyDay: true.';
  const findings = jobs
    .filter((job) => !policyFor(context, job).anyDay && !hasDateParameter(job) && mayDependOnDay(job, code))
    .map((job) =>
      warning('dates', `${describeJob(job)} has no date parameter, so a repair after midnight is held.`, fix, job.id),
    );
  return orOk(findings, 'dates', 'Each job has a date parameter, takes no window from the clock, or is set to anyDay.');
}

/** An entry that matches nothing, or a task that does not exist, is usually a misspelling. */
export function checkEntries(context: SetupContext, listed: readonly Job[], jobs: readonly Job[]): Finding[] {
  const byId = new Map(listed.map((job) => [job.id, job]));
  const whole = new Map(jobs.map((job) => [job.id, job]));
  return (context.policy.jobs ?? []).flatMap(({ match, tasks }, index) => {
    if ((match.workspace ?? context.name) !== context.name || match.name === DRILL_JOBS) return [];
    const candidates = match.id === undefined ? listed : [byId.get(match.id) ?? []].flat();
    const matched = candidates.filter((job) => matchesJob(match, job, context.name));
    const report = (fault: string, fix: string) =>
      warning('policy', `jobs[${index}] of the policy, ${JSON.stringify(match)}, ${fault}`, fix);
    if (matched.length === 0)
      return report('matches no job that can be seen.', 'Correct or remove the entry, or grant Can View on the job.');
    if (!matched.every(({ id }) => whole.has(id))) return [];
    const keys = new Set(matched.flatMap(({ id }) => whole.get(id)!.tasks.map(({ key }) => key)));
    const unknown = Object.keys(tasks ?? {}).filter((key) => !isGlob(key) && !keys.has(key));
    if (unknown.length === 0) return [];
    return report(`declares ${list(unknown)}, which is no task of its jobs.`, `Use one of ${list([...keys])}.`);
  });
}
