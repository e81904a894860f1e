import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { withFlags } from '../../shared/text/shell.ts';
import { SECOND, systemClock } from '../../shared/util/clock.ts';
import { InvalidInput } from '../../shared/util/errors.ts';
import { stopped, type Command, type CommandContext, type Result, type Stop } from '../command.ts';
import type { Options } from '../options.ts';
import { reportError } from '../output/errors.ts';
import { print, printJson, progress, type Line } from '../output/terminal.ts';
import { openSession, type Session } from './session.ts';

/** For the reply to a repair that is on its way. If it is missed, the next call finds the repair in the run's history. */
const GRACE_MS = 5 * SECOND;

/** Runs a command to the end of the process: prints its result or its one error, cleans up, and exits. */
export async function supervise(
  command: Command,
  texts: string[],
  options: Options,
  jsonReplacesLines = false,
): Promise<never> {
  const controller = new AbortController();
  const { signal } = controller;
  const stopFor = (reason: Stop) => () => controller.abort(reason);
  // Once only, so that a second Ctrl-C ends the process at once.
  process.once('SIGINT', stopFor('interrupted')).once('SIGTERM', stopFor('terminated'));
  if (options.timeout !== undefined) setTimeout(stopFor('timeout'), options.timeout);

  let session: Session | undefined;
  let endsItself = false;
  const context: CommandContext = {
    text: texts[0],
    texts,
    options,
    env: process.env,
    clock: systemClock,
    say: (...lines) => progress(...pasteable(lines, session)),
    confirm: (question) => confirm(options, question),
    signal,
    open: async (reach = {}) => (session = await openSession(reach, options, process.env)),
    onStop: stopped,
    catchStops() {
      endsItself = true;
      // Every one is caught: npx passes Ctrl-C on to a process that the terminal has already given it to.
      process
        .on('SIGINT', stopFor('interrupted'))
        .on('SIGTERM', stopFor('terminated'))
        .on('SIGHUP', stopFor('terminated'));
      return signal;
    },
  };

  let status: number;
  try {
    const stop = once(signal, 'abort').then((): Result | Promise<Result> =>
      endsItself ? work : context.onStop(signal.reason as Stop),
    );
    const work = command(context).then((result) =>
      options.json && jsonReplacesLines ? { ...result, lines: [] } : result,
    );
    const result = await Promise.race([stop, work]).catch((error: Error) => {
      // At a prompt, Ctrl-C arrives as a key.
      if (error.name === 'ExitPromptError') return context.onStop('interrupted');
      if (signal.aborted) return stop;
      throw error;
    });
    print(options.json ? process.stderr : process.stdout, pasteable(result.lines, session));
    if (options.json) printJson(result.json);
    status = result.status;
  } catch (error) {
    status = reportError(error, options.json === true, session?.flags);
  }
  await Promise.race([session?.close().catch(() => {}), sleep(GRACE_MS)]);
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  // Work that was cut short may still be waiting on a timer or a socket.
  return process.exit(status);
}

/** Completes the commands that reasons quote. With several workspaces, only the command knows which a line is about. */
function pasteable(lines: readonly Line[], session: Session | undefined): Line[] {
  const flags = session?.workspaces.size === 1 ? session.flags : [];
  return lines.map((line) => [line].flat().map((span) => (typeof span === 'string' ? withFlags(span, flags) : span)));
}

/** Asks before a change, unless `--yes` has answered. Enter alone says no. */
async function confirm({ yes, json }: Options, message: string): Promise<boolean> {
  if (yes) return true;
  if (json || !process.stdin.isTTY || !process.stderr.isTTY) {
    throw new InvalidInput('Nothing was changed, because there is no terminal to ask on. To go ahead, add --yes.');
  }
  const { default: ask } = await import('@inquirer/confirm');
  return ask({ message, default: false }, { output: process.stderr });
}
