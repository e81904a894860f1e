import type { Clock } from '../shared/util/clock.ts';
import type { Options } from './options.ts';
import { commandLine } from './output/command-line.ts';
import { offer, type Line } from './output/terminal.ts';
import type { Reach, Session } from './session/session.ts';

export const EXIT = {
  ok: 0,
  /** The run did not succeed, or we could not find out. */
  unsuccessful: 1,
  /** Something that the user has to correct. */
  refused: 2,
  held: 3,
  interrupted: 130,
  terminated: 143,
} as const;

export const STOPS = {
  interrupted: { status: EXIT.interrupted, words: 'Interrupted.' },
  terminated: { status: EXIT.terminated, words: 'Terminated.' },
  timeout: { status: EXIT.unsuccessful, words: 'Stopped waiting, because of --timeout.' },
};
export type Stop = keyof typeof STOPS;

/** All that a command is given. */
export interface CommandContext {
  /** The command's argument. */
  text?: string;
  /** All of them, where it takes several. */
  texts: string[];
  options: Options;
  env: NodeJS.ProcessEnv;
  clock: Clock;
  /** Writes lines to standard error. */
  say: (...lines: Line[]) => void;
  /** Asks a person, unless `--yes` has answered. Throws if there is nobody to ask. */
  confirm: (question: string) => Promise<boolean>;
  /** Aborted by Ctrl-C or `--timeout`, with a `Stop` as its reason. */
  signal: AbortSignal;
  /** Opens the session, which is closed when the command ends. */
  open: (reach?: Reach) => Promise<Session>;
  /** What to print if the command is cut short. The command replaces this as it gets further. */
  onStop: (reason: Stop) => Result;
  /** From now on a stop only aborts the signal, and leaves it to the command to end. */
  catchStops: () => AbortSignal;
}

/** How a command ended, for people and for programs. */
export interface Result {
  status: number;
  lines: Line[];
  json: object;
}

export type Command = (context: CommandContext) => Promise<Result>;

/** What a command that was cut short prints: why, and the command that carries on. */
export function stopped(
  reason: Stop,
  how = 'To try again:',
  resume = commandLine(...process.argv.slice(2)),
  json: object = {},
): Result {
  const { status, words } = STOPS[reason];
  return {
    status,
    lines: offer(`${words} ${how}`, resume),
    json: { outcome: reason, reasons: [], ...json, commands: { resume } },
  };
}

export const exitStatusOf = (outcome: string): number =>
  outcome === 'succeeded' ? EXIT.ok : outcome === 'held' ? EXIT.held : EXIT.unsuccessful;

/** What a command returns when the person says no. */
export const declined = (json: object): Result => ({
  status: EXIT.unsuccessful,
  lines: ['Nothing was changed.'],
  json,
});
