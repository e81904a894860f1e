import { aboutTasks, hold, leave, note, type Reason, type ReasonCode } from '../model/reasons.ts';
import { attemptsThatRan, keysOf, Progress, repairsOf, type TaskProgress } from '../model/runs/progress.ts';
import { list, outline } from '../text/phrases.ts';
import { ReadFailed } from '../util/errors.ts';
import type { ChildRun, Facts } from './facts.ts';
import { findFinishedWork, isLoop, type FinishedWork } from './finished-work.ts';

// Rerunning a Run Job task starts its child from the top. That is never done over a finished task of the child that is
// not shown to be safe to repeat. The child run is repaired instead, if that is all there is to repair.

/** The child's own decision weighs these, for just the tasks that it reruns. */
const ABOUT_THE_WHOLE_CHILD: readonly ReasonCode[] = [
  'partial-write',
  'possible-write',
  'history-unknown',
  'not-declared',
  'outside-effect',
  'safe-to-rerun',
];

const describe = ({ task, child, lines }: FinishedWork) =>
  outline(
    `Rerunning ${task.key} would start ${child instanceof ReadFailed ? 'a run that cannot be read' : `run ${child.run.id}`} again from the top, and repeat what it has finished:`,
    lines,
    5,
  );

/** The parent's task stays failed, so what it blocked takes a new run of just those tasks. */
function howToRunBlocked({ run, progress }: Facts, task: TaskProgress): string {
  const blocked = keysOf(progress.downstreamOf([task]).filter(({ ending }) => ending === 'blocked'));
  if (blocked.length === 0) return '';
  const request = `{"job_id":${run.jobId},"only":${JSON.stringify(blocked)}}`;
  return ` Once the child has succeeded, run ${list(blocked)} alone with \`databricks jobs run-now --json '${request}'\`, adding this run's \`job_parameters\`.`;
}

function howToRepair({ run }: ChildRun): string {
  const latest = run.rounds.at(-1)?.repairId;
  return `\`databricks jobs repair-run ${run.id} --rerun-all-failed-tasks${latest ? ` --latest-repair-id ${latest}` : ''}\``;
}

/** Why the child run cannot be repaired in its parent's place, and what a person can do. */
function whyNotChild(facts: Facts, tasks: readonly TaskProgress[], { task, child }: FinishedWork): string | undefined {
  const others = keysOf(tasks.filter((one) => one !== task && one.ending !== 'blocked'));
  if (others.length > 0) return `Approve with \`--task\` to repair ${list(others)} first.`;
  const rest = `reject this hold.${howToRunBlocked(facts, task)}`;
  if (child instanceof ReadFailed)
    return `Repair each run that it started with \`databricks jobs repair-run RUN --rerun-all-failed-tasks\` if that is safe, and ${rest}`;
  const { run, job } = child;
  const progress = new Progress(run);
  if (progress.failed.length === 0) return `Run ${run.id} has no failed task to repair, so ${rest}`;
  const byHand = `repair it with ${howToRepair(child)} if that is safe, and ${rest}`;
  if (repairsOf(run) > 0) return `Run ${run.id} has been repaired before, so ${byHand}`;
  if (isLoop(task)) return `Its loop may have started other runs too, so look at the tables, ${byHand}`;
  if (attemptsThatRan(task).length > 1) return `It has run its child more than once, so look at the tables, ${byHand}`;
  const mode = job instanceof ReadFailed ? undefined : facts.policy.ofJob(job).mode;
  if (progress.tasks.length > 1 && (mode === 'auto' || mode === 'ask')) return undefined;
  return `tuckpoint does not repair that job's runs, so ${byHand}`;
}

export interface LeftToChild {
  runId: string;
  reason: Reason;
}

/** The checks' reasons, with those about finished work in a child, and what is concluded if none holds the run. */
export function weighChildren(
  facts: Facts,
  tasks: readonly TaskProgress[],
  found: Reason[],
): { reasons: Reason[]; leftToChild?: LeftToChild } {
  const finished = findFinishedWork(facts, tasks, found);
  const refused = finished.flatMap((one) => {
    const why = whyNotChild(facts, tasks, one);
    const vouch = `If all of that is safe to repeat, declare \`idempotent: true\` for ${one.task.key} by its key.`;
    const message = `${describe(one)}\nNo approval does that. ${why}\n${vouch}`;
    return why ? aboutTasks(hold('child-finished', message, [one.task.key, one.lines]), [one.task.key]) : [];
  });
  const [only] = finished;
  if (!only || only.child instanceof ReadFailed || refused.length > 0) return { reasons: [...refused, ...found] };

  const runId = only.child.run.id;
  const failed = list(keysOf(new Progress(only.child.run).failed));
  const blocked = tasks.filter((task) => task !== only.task).map(({ key }) => key);
  const remains = `Nothing then runs ${list(blocked)}, which ${only.task.key} blocked.${howToRunBlocked(facts, only.task)}`;
  const asks = `${describe(only)}\nAn approval has only ${failed} repaired, in that run.`;
  const message = `${describe(only)}\nSo ${failed} is repaired in that run instead, and this one stays failed.`;
  return {
    reasons: [
      blocked.length > 0 ? hold('child-only', `${asks} ${remains}`, [runId, blocked]) : note('child-only', asks),
      ...found.filter(({ code, effect }) => effect === 'wait' || !ABOUT_THE_WHOLE_CHILD.includes(code)),
    ],
    leftToChild: {
      runId,
      reason: leave('left-to-child', blocked.length > 0 ? `${message} ${remains}` : message, runId),
    },
  };
}
