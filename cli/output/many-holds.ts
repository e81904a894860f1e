import type { Answer, Preview } from '../../shared/api/operations/preview-answers.ts';
import { DAILY_CAP, previewedCauses } from '../../shared/api/preview-wording.ts';
import { count, list } from '../../shared/text/phrases.ts';
import { oneLine } from '../../shared/text/plain.ts';
import { withFlags } from '../../shared/text/shell.ts';
import { table } from './table.ts';
import { indented, styled, type Line } from './terminal.ts';

const section = (heading: string, lines: Line[]): Line[] => ['', styled('bold', heading), ...lines];
const jobOf = ({ jobName, jobId }: { jobName?: string; jobId?: string }) => jobName ?? jobId ?? '';

function tasksOf({ tasks, taskCount = 0 }: Preview['toAnswer'][number]): string {
  if (!tasks?.length) return 'its failed and blocked tasks';
  return list(taskCount > tasks.length ? [...tasks, `${taskCount - tasks.length} more`] : tasks, Infinity);
}

const reasonLines = (toAnswer: Preview['toAnswer'], answer: Answer['answer']): Line[] =>
  previewedCauses(toAnswer, answer).flatMap(({ cause, runs, risk, examples }): Line[] => [
    [
      '  ',
      styled('yellow', oneLine(cause, 100)),
      `, for ${count(runs, 'run')}`,
      risk ? styled('red', `. An approval ${risk}.`) : '',
    ],
    ...examples.map((example) => `    ${oneLine(example, 320)}`),
  ]);

/** Runs, each with the words that say why it was not answered. */
export const whyLines = (heading: string, runs: readonly { runId: string; why?: string }[], flags: string[]): Line[] =>
  runs.length === 0
    ? []
    : section(
        heading,
        runs.flatMap(({ runId, why = '' }) => [`  ${runId}`, ...indented('    ', withFlags(why, flags))]),
      );

function answeredLines(toAnswer: Preview['toAnswer'], answer: Answer['answer']): Line[] {
  if (toAnswer.length === 0)
    return [styled('bold', `No hold can be ${answer === 'approve' ? 'approved' : 'rejected'}.`)];
  const runs = count(toAnswer.length, 'run');
  const causesOf = ({ reasons }: Preview['toAnswer'][number]) => reasons.map(({ cause }) => cause).join(', ');
  if (answer === 'reject') {
    const rows = toAnswer.map((one) => [one.runId, jobOf(one), causesOf(one)]);
    return [
      styled('bold', `${runs} to reject, and so leave failed:`),
      ...table(['Run', 'Job', 'Held for'], rows),
      ...section('Held for:', reasonLines(toAnswer, answer)),
    ];
  }
  const rows = toAnswer.map((one) => [one.runId, jobOf(one), causesOf(one) || 'nothing', tasksOf(one)]);
  const sharesJob = new Set(toAnswer.map(({ jobId }) => jobId)).size < toAnswer.length;
  return [
    styled('bold', `${runs} to approve, oldest first:`),
    ...table(['Run', 'Job', 'Waives', 'Reruns'], rows),
    ...section('Waived:', [...reasonLines(toAnswer, answer), `  ${DAILY_CAP}`]),
    '',
    'Each run is checked again at its turn, and any other reason holds it.',
    ...(sharesJob ? ["A job's runs go one at a time, and stop at the first that fails."] : []),
  ];
}

export function previewLines(preview: Preview, answer: Answer['answer'], flags: string[]): Line[] {
  const { toAnswer, stillHeld, passedOver, underWay, omitted } = preview;
  const held = stillHeld.map((one) => ({
    runId: `${one.runId}  ${oneLine(jobOf(one), 100)}  ${oneLine(one.further.join(', '), 200)}`.trimEnd(),
    why: one.why,
  }));
  return [
    ...(toAnswer.length > 0 || underWay.length === 0 ? answeredLines(toAnswer, answer) : []),
    ...whyLines(`${count(held.length, 'run')} will stay held:`, held, flags),
    ...whyLines(`${count(passedOver.length, 'run')} passed over:`, passedOver, flags),
    ...(underWay.length > 0
      ? section(`${count(underWay.length, 'run')} answered already:`, [`  ${list(underWay)}`])
      : []),
    ...(omitted > 0 ? ['', `${count(omitted, 'more hold')} did not fit. Give the command again for those.`] : []),
  ];
}
