import { noteSchema } from '../../shared/api/note.ts';
import { MAX_PREVIEWED, selectionSchema, type Answer } from '../../shared/api/operations/preview-answers.ts';
import { count, list } from '../../shared/text/phrases.ts';
import { InvalidInput } from '../../shared/util/errors.ts';
import { validate } from '../../shared/util/validation.ts';
import type { CommandContext } from '../command.ts';
import type { Options } from '../options.ts';
import { choiceFlags, flag } from '../output/command-line.ts';
import type { WorkspaceAddress } from '../workspace/address.ts';
import { parseRunArgument } from '../workspace/arguments.ts';
import { choicesOf } from './invocation.ts';
import { openJob } from './open-job.ts';

const flagsForOneRun = (options: Options): string[] => [
  ...new Set(
    [
      ...flag('--hold', options.hold !== undefined),
      ...flag('--rollback', options.rollback),
      ...flag('--remember', options.remember),
      ...choiceFlags(choicesOf(options)),
    ].filter((word) => /^--[a-z-]+$/.test(word)),
  ),
];

/** A script's list of runs may happen to have one entry. With `--yes` it still waives no more than a longer list would. */
export function isForMany({ texts, options }: CommandContext): boolean {
  const { job, cause, dryRun, yes } = options;
  return (
    texts.length !== 1 || Boolean(job ?? cause ?? dryRun) || (yes === true && flagsForOneRun(options).length === 0)
  );
}

/** A run's id means something in one workspace only. */
function onlyAddress(addresses: Partial<WorkspaceAddress>[]): Partial<WorkspaceAddress> {
  const only = (field: keyof WorkspaceAddress) => {
    const values = [...new Set(addresses.flatMap((address) => address[field] ?? []))];
    if (values.length < 2) return values[0];
    throw new InvalidInput(`The URLs are of several workspaces: ${list(values)}. Answer each with its own command.`);
  };
  return { host: only('host'), workspaceId: only('workspaceId') };
}

/** Opens the session for the holds that the runs, `--job` and `--cause` select. */
export async function openHolds(context: CommandContext, answer: Answer['answer']) {
  const { texts, options } = context;
  if (texts.length === 0 && !options.job && !options.cause)
    throw new InvalidInput(`Say what to ${answer}: one run or several, --job JOB or --cause RULE.`);
  const misplaced = flagsForOneRun(options);
  if (misplaced.length > 0) {
    throw new InvalidInput(
      `${list(misplaced)} can be given only for one run, with no --job, --cause or --dry-run. Nothing was changed.`,
    );
  }
  if (texts.length > MAX_PREVIEWED)
    throw new InvalidInput(`One command takes at most ${count(MAX_PREVIEWED, 'run')}. Use --job or --cause.`);
  const { note } = validate(noteSchema, { note: options.note }, 'options');
  const runs = texts.map(parseRunArgument);
  const open: CommandContext['open'] = (reach = {}) => context.open(onlyAddress([reach, ...runs]));
  const { session, jobId } = await openJob({ ...context, open }, { everywhere: false });
  const runIds = runs.length > 0 ? runs.map(({ runId }) => runId) : undefined;
  const selection = validate(selectionSchema, { answer, runIds, jobId, causes: options.cause }, 'options');
  return { session, selection, note };
}
