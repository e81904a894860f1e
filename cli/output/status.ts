import { MANY_HOLDS } from '../../shared/model/hold-cause.ts';
import { describeFurther, describeJobs } from '../../shared/notify/group-wording.ts';
import { riskOf } from '../../shared/notify/next-steps.ts';
import { count, span } from '../../shared/text/phrases.ts';
import { oneLine } from '../../shared/text/plain.ts';
import type { Options } from '../options.ts';
import type { ShownStatus } from '../session/status.ts';
import { runName } from './evidence.ts';
import { styled, type Line } from './terminal.ts';

const field = (label: string, text: string): Line => [styled('dim', `    ${`${label}:`.padEnd(11)}`), text];

function groupLines(group: ShownStatus['groups'][number], now: number): Line[] {
  const { cause, runIds, jobs, since, expiresAt, example, further, commands } = group;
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
function answerLine(hold: ShownStatus['holds'][number]): Line {
  const { rollback, remedy, approve } = hold.commands;
  if (!approve) return field('to do', 'Read the evidence: no approval lifts this hold.');
  const risk = rollback ? hold.riskAfterRollback : riskOf(hold);
  if (risk) return field('to do', `Read the evidence first: an approval ${risk}.`);
  return rollback || hold.resumesRollback
    ? field('roll back', rollback ?? approve)
    : field('approve', remedy ?? approve);
}

function holdLines(hold: ShownStatus['holds'][number], now: number): Line[] {
  const { runId, jobName, at, expiresAt, codes, message, commands } = hold;
  return [
    '',
    [
      styled('bold', `  ${runName({ runId, jobName })}`),
      `, held for ${span(now - at)}`,
      styled('dim', expiresAt ? `, expires in ${span(expiresAt - now)}` : ''),
    ],
    ['    ', styled('yellow', codes.join(', ')), ': ', oneLine(message, 400)],
    field('evidence', commands.show),
    answerLine(hold),
  ];
}

export function workspaceLines(shown: ShownStatus, options: Pick<Options, 'job' | 'all'>): Line[] {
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
    ...holds.filter(({ runId }) => !grouped.has(runId)).flatMap((hold) => holdLines(hold, now)),
    ...unrepaired.flatMap(({ runId, jobName, at, outcome, code, message, runs, advice, commands }): Line[] => [
      '',
      [
        styled('bold', `  ${runName({ runId, jobName })}`),
        `, ${outcome} ${span(now - at)} ago${runs > 1 ? `, the latest of ${count(runs, 'run')} like it` : ''}`,
      ],
      ['    ', styled('yellow', code), ': ', oneLine(message, 400)],
      field('to do', advice),
      field('evidence', commands.show),
    ]),
  ];
}
