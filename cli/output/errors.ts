import { CommanderError } from 'commander';
import {
  Conflict,
  CredentialsRefused,
  Forbidden,
  InvalidInput,
  NotFound,
  ReadFailed,
  Unavailable,
} from '../../shared/util/errors.ts';
import { withFlags } from '../../shared/text/shell.ts';
import { EXIT } from '../command.ts';
import { printJson, progress, styled } from './terminal.ts';

const FOR_THE_USER_TO_CORRECT = [InvalidInput, Conflict, CredentialsRefused, NotFound, Forbidden];

/** Says what went wrong, once and without a stack trace, and returns the exit status. */
export function reportError(thrown: unknown, json: boolean, flags?: string[]): number {
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  const usage = error instanceof CommanderError;
  const message = withFlags(error.message, flags);
  if (json) printJson({ error: usage ? 'InvalidInput' : error.name, message });
  // Commander has printed its own.
  if (usage) return EXIT.refused;
  progress([styled('red', 'error: '), (process.env.TUCKPOINT_DEBUG && error.stack) || message]);
  return FOR_THE_USER_TO_CORRECT.some((kind) => error instanceof kind) ? EXIT.refused : EXIT.unsuccessful;
}

/** Makes an error again from the name and message that crossed HTTP or a state machine. */
export function errorNamed(name: string, message: string): Error {
  const candidates = [...FOR_THE_USER_TO_CORRECT, ReadFailed, Unavailable].map((kind) => new kind(message));
  return candidates.find((error) => error.name === name) ?? Object.assign(new Error(message), { name });
}
