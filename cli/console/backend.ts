import type * as z from 'zod';
import type { Operations } from '../../shared/api/operations.ts';
import type { Clock } from '../../shared/util/clock.ts';
import { InvalidInput } from '../../shared/util/errors.ts';
import { validate } from '../../shared/util/validation.ts';

/** What the console reads, and acts through. */
export interface Backend {
  operations: Operations;
  /** Each with the flags that bring a command to the same ledger. */
  workspaces: ReadonlyMap<string, string[]>;
  /** Says on the page where the data comes from. */
  label: string;
  clock: Clock;
  /** Why this process's own execution for the run broke down, if it did. */
  breakdown?: (runId: string) => Error | undefined;
}

/** Throws for a workspace that is out of reach. */
export function flagsFor({ workspaces }: Backend, workspace: string): string[] {
  const flags = workspaces.get(workspace);
  if (flags) return flags;
  throw new InvalidInput(`This console was not opened on workspace ${workspace}.`);
}

export const route =
  <Input, Parsed, Output>(schema: z.ZodType<Parsed, Input>, answer: (request: Parsed) => Promise<Output>) =>
  async (body: Input) =>
    answer(validate(schema, body, 'The request'));
