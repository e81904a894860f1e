import * as z from 'zod';
import { noteSchema } from '../../shared/api/note.ts';
import { OPERATIONS, type Operations } from '../../shared/api/operations.ts';
import { outcomesSince } from '../../shared/api/operations/history.ts';
import type { WorkspaceStatus } from '../../shared/api/operations/status.ts';
import { startOfDays } from '../../shared/api/records/failures.ts';
import { trendsOf } from '../../shared/api/records/trends.ts';
import { troubles } from '../../shared/api/records/wording.ts';
import { describeScope } from '../../shared/model/pause.ts';
import { runRefSchema, type RunRef } from '../../shared/model/runs/ids.ts';
import { nextSteps } from '../../shared/notify/next-steps.ts';
import { moment } from '../../shared/text/phrases.ts';
import type { Clock } from '../../shared/util/clock.ts';
import { InvalidInput } from '../../shared/util/errors.ts';
import { validate } from '../../shared/util/validation.ts';
import { commandLine, offered, withFlags } from '../output/command-line.ts';
import { recentFailures } from './recent-failures.ts';

/** What the console reads, and acts through. */
export interface Backend {
  operations: Pick<Operations, 'status' | 'show' | 'history' | 'runStatus' | 'approve' | 'reject'>;
  /** Each with the flags that bring a command to the same ledger. */
  workspaces: ReadonlyMap<string, string[]>;
  /** Says on the page where the data comes from. */
  label: string;
  clock: Clock;
  /** Why this process's own execution for the run broke down, if it did. */
  breakdown?: (runId: string) => Error | undefined;
}

/** The page always says which hold was read. */
const answerSchema = noteSchema.extend({
  run: runRefSchema,
  hold: z.string().min(1).max(64),
  action: z.enum(['approve', 'rollback', 'reject']),
});
export type Action = z.infer<typeof answerSchema>['action'];

const trendsSchema = z.strictObject({
  days: z.int().min(1).max(400),
  job: z.string().optional(),
  cause: z.string().optional(),
  limit: z.int().min(1).default(25),
});

const route =
  <Input, Parsed, Output>(schema: z.ZodType<Parsed, Input>, answer: (request: Parsed) => Promise<Output>) =>
  async (body: Input) =>
    answer(validate(schema, body, 'The request'));

const noticesOf = (status: WorkspaceStatus, flags: string[]) => [
  ...status.pauses.map(
    ({ scope, by, at, note }) =>
      `Repairs are paused for ${describeScope(scope)}, by ${by} at ${moment(at)}${note ? `: ${note}` : '.'}`,
  ),
  ...troubles(status).map((trouble) => `${status.workspace}: ${withFlags(trouble, flags)}`),
];

/** All that the page can ask for. It cannot launch, cancel, pause, or choose tasks and parameters. */
export function createApi({ operations, workspaces, label, clock, breakdown }: Backend) {
  const names = [...workspaces.keys()];
  const failuresSince = recentFailures((from) => outcomesSince(operations, names, from), clock);
  const flagsFor = (workspace: string) => workspaces.get(workspace) ?? [];
  function inReach(run: RunRef): RunRef {
    if (workspaces.has(run.workspace)) return run;
    throw new InvalidInput(`This console was not opened on workspace ${run.workspace}.`);
  }
  return {
    overview: route(z.strictObject({}), async () => {
      const statuses = await Promise.all(names.map((name) => operations.status(name)));
      const shown = statuses.map((status) => ({
        ...status,
        unrepaired: status.unrepaired.map((one) => ({
          ...one,
          advice: withFlags(one.advice, flagsFor(one.workspace)),
        })),
      }));
      const notices = statuses.flatMap((status) => noticesOf(status, flagsFor(status.workspace)));
      return { label, workspaces: shown, notices: [...new Set(notices)] };
    }),
    show: route(runRefSchema, async (run) => {
      const details = await operations.show(inReach(run));
      const flags = flagsFor(run.workspace);
      const steps = details.outcome ? offered(details.runId, nextSteps(details.outcome, details), flags) : [];
      // The page has buttons for the rest.
      const inTerminal = steps.filter(({ name, verb }) => verb === 'rollback' || name === 'remedy');
      return { ...details, inTerminal, resume: commandLine('repair', details.runId, ...flags) };
    }),
    /** Cheap enough to poll. The details are read again only when this changes. */
    pulse: route(runRefSchema.extend({ cursor: OPERATIONS.runStatus.request! }), async ({ cursor, ...run }) => {
      const latest = await operations.runStatus(inReach(run), cursor);
      return { status: latest.status, cursor: latest.cursor ?? cursor, breakdown: breakdown?.(run.runId)?.message };
    }),
    trends: route(trendsSchema, async ({ days, ...query }) => {
      const now = clock.now();
      const from = startOfDays(days, now);
      return trendsOf(await failuresSince(from), { from, to: now + 1 }, query);
    }),
    answer: route(answerSchema, ({ run, hold, action, note }) =>
      action === 'reject'
        ? operations.reject(inReach(run), { hold, note })
        : operations.approve(inReach(run), { hold, note, rollback: action === 'rollback' }),
    ),
  };
}
export type Api = ReturnType<typeof createApi>;
