import { existsSync } from 'node:fs';
import { rejectionSchema } from '../../shared/api/operations/reject.ts';
import { choicesSchema, type Choices } from '../../shared/model/approval.ts';
import type { Reason } from '../../shared/model/reasons.ts';
import type { RunRef } from '../../shared/model/runs/ids.ts';
import { validate } from '../../shared/util/validation.ts';
import { stopped, type CommandContext } from '../command.ts';
import type { Options } from '../options.ts';
import { commandLine } from '../output/command-line.ts';
import { offer, type Line } from '../output/terminal.ts';
import { parseRunArgument } from '../workspace/arguments.ts';
import type { Session } from './session.ts';

/** What a command about one run works with. */
export interface Invocation extends Pick<CommandContext, 'options' | 'signal'> {
  session: Session;
  /** The run as the user named it. */
  named: { runId: string; text: string; isUrl: boolean };
  /** The current run: a task's run gives way to its parent, and a restarted run to its successor. */
  run: RunRef & { runUrl?: string; repairs?: number };
  /** Those that the user made, for as long as they are about the current failure. */
  choices?: Choices;
  /** Whether the ledger has recorded what was asked, so that a plain `repair` would carry on from here. */
  recorded?: boolean;
}

/** For a run that is known by its id, such as one that the command has started. */
export function invocationOf(
  { options, signal }: Pick<CommandContext, 'options' | 'signal'>,
  session: Session,
  runId: string,
): Invocation {
  const named = { runId, text: runId, isUrl: false };
  return { session, options, signal, named, run: { workspace: session.workspace, runId } };
}

/** Opens the session for the run that the command's argument names. */
export async function openRun(context: CommandContext): Promise<Invocation> {
  const { text = '', signal } = context;
  const { runId, ...address } = parseRunArgument(text);
  const session = await context.open(address);
  signal.throwIfAborted();
  return { ...invocationOf(context, session, runId), named: { runId, text, isUrl: address.host !== undefined } };
}

/** The same for a command about the run's repair, which may come with choices, and can be resumed. */
export async function openRepair(context: CommandContext): Promise<Invocation> {
  const { options } = context;
  const choices = choicesOf(options);
  validate(rejectionSchema, { hold: options.hold, note: options.note }, 'options');
  const invocation: Invocation = { ...(await openRun(context)), choices };
  context.onStop = (reason) => {
    if (!invocation.recorded) return stopped(reason, undefined, undefined, invocation.run);
    const going = invocation.session.stack
      ? 'The stack goes on with the run. To follow it again:'
      : 'A repair that was sent goes on in Databricks, and will not be sent twice. To resume:';
    return stopped(reason, going, nextCommand(invocation, 'repair'), invocation.run);
  };
  return invocation;
}

export function choicesOf({
  task,
  withDependents,
  param,
  resetParam,
  cancelled,
  remedy,
}: Options): Choices | undefined {
  const choices = {
    tasks: task,
    withDependents,
    set: param && Object.fromEntries(param),
    reset: resetParam,
    cancelled,
    remedy,
  };
  const made = Object.entries(choices).filter(([, value]) => value !== undefined);
  return made.length > 0 ? validate(choicesSchema, Object.fromEntries(made), 'choices') : undefined;
}

/** How another command names the current run. A URL may be all that says which workspace is meant. */
export const runWord = ({ named, run }: Invocation): string =>
  run.runId === named.runId ? named.text : (named.isUrl && run.runUrl) || run.runId;

/** The exact command that does `verb` to the current run, in the same place and under the same policy. */
export const nextCommand = (invocation: Invocation, verb: string, ...flags: string[]): string =>
  commandLine(verb, runWord(invocation), ...flags, ...invocation.session.flags);

/** What `init` writes. It is never read unasked, since a file in the working folder could declare anything safe. */
const USUAL_FILE = 'tuckpoint.yaml';

/** Whoever forgets `--policy` is told that nothing is declared, and might approve over writes that it would have found. */
export function unreadPolicy(invocation: Invocation, reasons: readonly Reason[]): Line[] {
  const { session, options } = invocation;
  const undeclared = reasons.some(({ code }) => code === 'not-declared');
  if (!undeclared || session.stack || options.policy || !existsSync(USUAL_FILE)) return [];
  const command = nextCommand(invocation, 'plan', '--policy', USUAL_FILE);
  return ['', ...offer(`${USUAL_FILE} is in this folder, and was not read. To judge the run under it:`, command)];
}
