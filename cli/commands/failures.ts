import { dayAndTime } from '../../shared/api/wording.ts';
import { recentFailures, type FailedRun } from '../../shared/setup/failures.ts';
import { count } from '../../shared/text/phrases.ts';
import { oneLine } from '../../shared/text/plain.ts';
import { EXIT, type CommandContext, type Result } from '../command.ts';
import { besideErrors, VERDICTS } from '../output/evidence.ts';
import { offer, styled, type Line } from '../output/terminal.ts';
import { commandLike, openSetup, scopeOf } from '../setup/open-setup.ts';

const MARGIN = ' '.repeat(9);
const MOST_SHOWN = 3;

function failureLines({ runId, jobName, endedAt, verdict, reasons, errors }: FailedRun): Line[] {
  const details = [
    ...errors.slice(0, MOST_SHOWN).map(({ task, cause, error }) => `${task} (${cause}): ${error}`),
    ...(errors.length > MOST_SHOWN ? [`and ${count(errors.length - MOST_SHOWN, 'more error')}`] : []),
  ];
  const binding = besideErrors(reasons).slice(0, MOST_SHOWN);
  return [
    [
      styled(verdict === 'unknown' ? 'red' : VERDICTS[verdict][0], verdict.padEnd(MARGIN.length)),
      styled('bold', oneLine(jobName, 80)),
      `  run ${runId}  ended ${dayAndTime(endedAt)} UTC`,
    ],
    ...details.map((detail) => MARGIN + oneLine(detail, 400)),
    ...binding.map(({ message }) => styled('dim', MARGIN + oneLine(message, 400))),
    '',
  ];
}

export async function failures(context: CommandContext): Promise<Result> {
  const { options } = context;
  const setup = await openSetup(context);
  const found = await recentFailures(setup, await scopeOf(setup, options), options.limit!);
  const period = `the last ${count(options.days!, 'day')}`;
  const [first] = found.failures;
  const lines = first
    ? [
        ...found.failures.flatMap(failureLines),
        ...offer(
          `${count(found.failures.length, 'failed run')} of ${period}.${found.more ? ' There are more: raise --limit.' : ''} For all the evidence on one:`,
          commandLike(options, 'plan', first.runId),
        ),
      ]
    : [`No run of ${period} stands failed.`];
  return { status: EXIT.ok, lines, json: found };
}
