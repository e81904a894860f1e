import { awaitsPerson } from '../model/advice.ts';
import { causeOf, groupByCause, type HoldGroup } from '../model/hold-cause.ts';
import type { Notice } from '../model/notice.ts';
import { alertIdOf } from '../model/outcome.ts';
import { count, moment } from '../text/phrases.ts';
import { oneLine } from '../text/plain.ts';
import { quoted, withFlags } from '../text/shell.ts';
import { command, flagsOf, step, type Sender } from './compose.ts';
import type { FoldedHold } from './flood.ts';
import { causeFlags, describeFurther, describeJobs } from './group-wording.ts';
import { inertLine, titled, type Message } from './message.ts';

// After the first few holds of one cause, one message stands for the rest.

/** What a summary needs of a notice, if that is of a hold. */
export function foldedHoldOf(notice: Notice): FoldedHold | undefined {
  if (notice.type !== 'outcome' || !awaitsPerson(notice.outcome.kind)) return undefined;
  const { workspace, runId, job, outcome } = notice;
  const why = causeOf(outcome);
  const ofJob = job && { jobId: job.id, jobName: oneLine(job.name, 200) };
  const { at, expiresAt } = outcome;
  return {
    workspace,
    runId,
    ...ofJob,
    at,
    expiresAt,
    alertId: alertIdOf(outcome),
    ...why,
    error: oneLine(why.error, 1000),
  };
}

/** Of holds that share a workspace and a cause. A run that was held twice counts as it last was. */
export function causeSummary(sender: Sender, holds: readonly FoldedHold[]): Message {
  const latest = new Map(holds.toSorted((a, b) => a.at - b.at).map((hold) => [hold.runId, hold]));
  return summaryMessage(sender, holds[0]!.workspace, groupByCause([...latest.values()])[0]!);
}

function summaryMessage(sender: Sender, workspace: string, group: HoldGroup): Message {
  const { runIds, jobs, since, expiresAt, example, causes, further, approvable } = group;
  const cause = inertLine(group.cause, 100);
  const answer = (verb: string) => command(sender, verb, workspace, ...causeFlags(causes).map(quoted));
  const facts = [
    `Since: ${moment(since)}, in workspace ${workspace}, besides those in other messages`,
    `Jobs: ${describeJobs(jobs, (name) => inertLine(name, 100))}`,
    `For example: ${withFlags(inertLine(example, 1000), flagsOf(sender, workspace))}`,
    ...(further.length > 0 ? [`Further reasons: ${inertLine(describeFurther(further), 1000)}`] : []),
  ];
  return {
    ...titled('Held', `${count(runIds.length, 'more run')} for ${cause}`),
    evidence: [facts.join('\n')],
    actions: [
      approvable > 0
        ? step('To preview all that are still held for it, and repair them', answer('approve'))
        : "These cannot be approved together. Read each run's evidence.",
      step('To list each run, with its commands', command(sender, 'status', workspace, '--all')),
      ...(expiresAt ? [`The first of these holds expires at ${moment(expiresAt)}.`] : []),
    ],
    group: { workspace, causes, runs: runIds.length, approvable },
    folded: { workspace, cause: group.cause },
  };
}
