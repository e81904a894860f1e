import type { WorkspaceStatus } from '../../shared/api/operations/status.ts';
import { troubles } from '../../shared/api/wording.ts';
import { MANY_HOLDS, type HoldGroup } from '../../shared/model/hold-cause.ts';
import { riskOfApproving } from '../../shared/model/waivers.ts';
import { answersTo } from '../../shared/notify/next-steps.ts';
import { causeFlags, describeFurther, describeJobs } from '../../shared/notify/group-wording.ts';
import { count, span } from '../../shared/text/phrases.ts';
import { oneLine } from '../../shared/text/plain.ts';
import { withFlags } from '../../shared/text/shell.ts';
import { EXIT, type CommandContext, type Result } from '../command.ts';
import type { Options } from '../options.ts';
import { byName, commandLine, flag, offered } from '../output/command-line.ts';
import { runName } from '../output/evidence.ts';
import { pauseLines } from '../output/pauses.ts';
import { styled, type Line } from '../output/terminal.ts';
import { openJob } from '../session/open-job.ts';

export async function status(context: CommandContext): Promise<Result> {
  const { options } = context;
  const { session, jobId } = await openJob(context, { everywhere: true });
  const { stack, workspaces, operations } = session;
  const shown = await Promise.all(
    [...workspaces].map(async ([name, flags]) => narrowed(await operations.status(name, jobId), jobId, flags)),
  );
  // Each workspace reports a pause of everything.
  const pauses = [
    ...new Map(shown.flatMap((one) => one.pauses).map((one) => [JSON.stringify(one.scope), one])).values(),
  ];
  const source = stack ? `stack ${stack}` : "this machine's ledger; add --stack NAME for a deployed stack's";
  return {
    status: EXIT.ok,
    lines: [
      ...shown.flatMap((one) => [...workspaceLines(one, options), '']),
      ...(pauses.length > 0 ? [styled('yellow', 'Paused:'), ...pauseLines(pauses, session), ''] : []),
      styled('dim', `Read from ${source}.`),
    ],
    json: { stack: stack ?? null, workspaces: shown },
  };
}

/** `--job` narrows holds, unrepaired runs and pauses. The warnings are the workspace's, and concern every job. */
function narrowed(all: WorkspaceStatus, jobId: string | undefined, flags: string[]) {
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

function groupLines(group: ReturnType<typeof narrowed>['groups'][number], now: number): Line[] {
  const { cause, runIds, jobs, since, expiresAt, example, further, commands } = group;
  const field = (label: string, text: string): Line => [styled('dim', `    ${`${label}:`.padEnd(11)}`), text];
  return [
    '',
    [
      styled('bold', `  ${count(runIds.length, 'run')} held for `),
      styled('yellow', oneLine(cause, 100)),
      `, the oldest for ${span(now - since)}`,
      styled('dim', expiresAt ? `, the first expires in ${span(expiresAt - now)}` : ''),
    ],
    field(
      'jobs',
      describeJobs(jobs, (name) => oneLine(name, 60)),
    ),
    field('example', oneLine(example, 400)),
    ...(further.length > 0 ? [field('further', oneLine(describeFurther(further), 400))] : []),
    field('each run', commands.list),
    commands.approve
      ? field('approve', commands.approve)
      : field('to do', "Read each run's evidence: these cannot be approved together."),
  ];
}

/** One answer, to keep the list short. An approval that could duplicate rows is never handed out without its evidence. */
function answerLine(codes: string[], { rollback, remedy, approve }: ReturnType<typeof byName>): Line {
  if (!approve) return [styled('dim', '    to do:     '), 'Read the evidence: no approval lifts this hold.'];
  if (rollback) return [styled('dim', '    roll back: '), rollback];
  const risk = riskOfApproving(codes);
  return risk
    ? [styled('dim', '    to do:     '), `Read the evidence first: an approval ${risk}.`]
    : [styled('dim', '    approve:   '), remedy ?? approve];
}

function workspaceLines(shown: ReturnType<typeof narrowed>, options: Options): Line[] {
  const { workspace, at: now, holds, unrepaired, warnings, followingCount } = shown;
  const heldCount = options.job ? holds.length : shown.holdCount;
  const groups = options.all ? [] : shown.groups.filter(({ runIds }) => runIds.length >= MANY_HOLDS);
  const grouped = new Set(groups.flatMap(({ runIds }) => runIds));
  const waiting =
    heldCount > 0 ? styled('yellow', `${count(heldCount, 'run')} held`) : styled('green', 'no run is held');
  const notRepaired = unrepaired.reduce((sum, { runs }) => sum + runs, 0);
  return [
    [
      styled('bold', `${workspace}: `),
      waiting,
      notRepaired > 0 ? styled('yellow', `, ${count(notRepaired, 'other run')} to look at`) : '',
      options.job ? ' of this job' : `, ${followingCount} being followed`,
    ],
    ...warnings.map((warning): Line => [styled('red', '  warning: '), oneLine(warning, 400)]),
    ...groups.flatMap((group) => groupLines(group, now)),
    ...holds
      .filter(({ runId }) => !grouped.has(runId))
      .flatMap(({ runId, jobName, at, expiresAt, codes, message, commands }): Line[] => [
        '',
        [
          styled('bold', `  ${runName({ runId, jobName })}`),
          `, held for ${span(now - at)}`,
          styled('dim', expiresAt ? `, expires in ${span(expiresAt - now)}` : ''),
        ],
        ['    ', styled('yellow', codes.join(', ')), ': ', oneLine(message, 400)],
        [styled('dim', '    evidence:  '), commands.show],
        answerLine(codes, commands),
      ]),
    ...unrepaired.flatMap(({ runId, jobName, at, outcome, code, message, runs, advice, commands }): Line[] => [
      '',
      [
        styled('bold', `  ${runName({ runId, jobName })}`),
        `, ${outcome} ${span(now - at)} ago${runs > 1 ? `, the latest of ${count(runs, 'run')} like it` : ''}`,
      ],
      ['    ', styled('yellow', code), ': ', oneLine(message, 400)],
      [styled('dim', '    to do:     '), advice],
      [styled('dim', '    evidence:  '), commands.show],
    ]),
  ];
}
