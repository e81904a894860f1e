import type { NextStep } from '../../shared/notify/next-steps.ts';
import type { Choices } from '../../shared/model/approval.ts';
import { quoted } from '../../shared/text/shell.ts';

/** A command for the user to paste. */
export const commandLine = (...words: string[]): string => ['tuckpoint', ...words].map(quoted).join(' ');

export const flag = (name: string, value: string | boolean | undefined): string[] =>
  typeof value === 'string' ? [name, value] : value ? [name] : [];

export function choiceFlags({
  tasks = [],
  withDependents,
  set = {},
  reset = [],
  cancelled,
  remedy,
}: Choices = {}): string[] {
  return [
    ...tasks.flatMap((key) => flag('--task', key)),
    ...flag('--with-dependents', withDependents),
    ...Object.entries(set).flatMap(([name, value]) => flag('--param', `${name}=${value}`)),
    ...reset.flatMap((name) => flag('--reset-param', name)),
    ...flag('--cancelled', cancelled),
    ...flag('--remedy', remedy),
  ];
}

export type Offered = NextStep & { command: string };

/** Each step as a command for this run. `flags` reach its ledger, and choices go with an approval. */
export const offered = (run: string, steps: NextStep[], flags: string[], choices?: Choices): Offered[] =>
  steps.map((step) => ({
    ...step,
    command: commandLine(
      step.verb,
      run,
      ...step.flags,
      ...(step.verb === 'approve' ? choiceFlags(choices) : []),
      ...flags,
    ),
  }));

export const byName = (steps: Offered[]): Partial<Record<NextStep['name'], string>> =>
  Object.fromEntries(steps.map(({ name, command }) => [name, command]));
