import type { WorkspaceStatus } from '../../shared/api/operations/status.ts';
import { troubles } from '../../shared/api/wording.ts';
import type { HoldGroup } from '../../shared/model/hold-cause.ts';
import { causeFlags } from '../../shared/notify/group-wording.ts';
import { answersTo } from '../../shared/notify/next-steps.ts';
import { withFlags } from '../../shared/text/shell.ts';
import { byName, commandLine, flag, offered } from '../output/command-line.ts';

/** A workspace's status with the commands that act on it, as `status --json` prints it. */
export type ShownStatus = ReturnType<typeof shownStatus>;

/** `--job` narrows holds, unrepaired runs and pauses. The warnings are the workspace's, and concern every job. */
export function shownStatus(all: WorkspaceStatus, jobId: string | undefined, flags: string[]) {
  const concerns = (other: string | undefined) => jobId === undefined || other === jobId;
  const show = (runId: string) => commandLine('show', runId, ...flags);
  const answers = (hold: WorkspaceStatus['holds'][number]) => byName(offered(hold.runId, answersTo(hold), flags));
  const holds = all.holds
    .filter((hold) => concerns(hold.jobId))
    .map((hold) => ({ ...hold, commands: { show: show(hold.runId), ...answers(hold) } }));
  const unrepaired = all.unrepaired
    .filter((one) => concerns(one.jobId))
    .map((one) => ({ ...one, advice: withFlags(one.advice, flags), commands: { show: show(one.runId) } }));
  const pauses = all.pauses.filter(({ scope }) => scope.jobId === undefined || concerns(scope.jobId));
  const groups = all.groups.map((group) => ({ ...group, commands: groupCommands(group, jobId, flags) }));
  return {
    ...all,
    holds,
    groups,
    unrepaired,
    pauses,
    warnings: troubles(all).map((warning) => withFlags(warning, flags)),
  };
}

function groupCommands({ causes, approvable }: HoldGroup, jobId: string | undefined, flags: string[]) {
  const job = flag('--job', jobId);
  const answer = (verb: string) => commandLine(verb, ...causeFlags(causes), ...job, ...flags);
  return {
    ...(approvable > 0 && { approve: answer('approve') }),
    reject: answer('reject'),
    list: commandLine('status', '--all', ...job, ...flags),
  };
}
