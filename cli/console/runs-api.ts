import * as z from 'zod';
import { OPERATIONS } from '../../shared/api/operations.ts';
import type { WorkspaceStatus } from '../../shared/api/operations/status.ts';
import { troubles } from '../../shared/api/wording.ts';
import { MANY_HOLDS } from '../../shared/model/hold-cause.ts';
import { describeScope } from '../../shared/model/pause.ts';
import { runHeadingSchema, runRefSchema } from '../../shared/model/runs/ids.ts';
import { nextSteps } from '../../shared/notify/next-steps.ts';
import { moment } from '../../shared/text/phrases.ts';
import { withFlags } from '../../shared/text/shell.ts';
import { NotFound } from '../../shared/util/errors.ts';
import { commandLine, offered } from '../output/command-line.ts';
import { parseRunArgument } from '../workspace/arguments.ts';
import { flagsFor, route, type Backend } from './backend.ts';

const noticesOf = (status: WorkspaceStatus, flags: string[]) => [
  ...status.pauses.map(
    ({ scope, by, at, note }) =>
      `Repairs are paused for ${describeScope(scope)}, by ${by} at ${moment(at)}${note ? `: ${note}` : '.'}`,
  ),
  ...troubles(status).map((trouble) => `${status.workspace}: ${withFlags(trouble, flags)}`),
];

/** The queue, and each run's record. */
export function runsApi(backend: Backend) {
  const { operations, workspaces, label, clock, breakdown } = backend;
  const names = [...workspaces.keys()];
  return {
    overview: route(z.strictObject({}), async () => {
      const statuses = await Promise.all(names.map((name) => operations.status(name)));
      const shown = statuses.map((status) => ({
        ...status,
        groups: status.groups.filter(({ runIds }) => runIds.length >= MANY_HOLDS),
        unrepaired: status.unrepaired.map((one) => ({
          ...one,
          advice: withFlags(one.advice, flagsFor(backend, one.workspace)),
        })),
      }));
      const notices = statuses.flatMap((status) => noticesOf(status, flagsFor(backend, status.workspace)));
      return { label, workspaces: shown, notices: [...new Set(notices)] };
    }),
    show: route(runRefSchema, async (run) => {
      const flags = flagsFor(backend, run.workspace);
      const details = await operations.show(run);
      const { outcome, runId } = details;
      const steps = outcome ? offered(runId, nextSteps(outcome, details), flags) : [];
      return {
        ...details,
        outcome: outcome && {
          ...outcome,
          reasons: outcome.reasons.map((one) => ({ ...one, message: withFlags(one.message, flags) })),
        },
        answers: steps.filter(({ verb }) => verb !== 'rollback').map(({ name }) => name),
        // These take the person's own Databricks credentials.
        inTerminal: steps.filter(({ verb }) => verb === 'rollback'),
        resume: commandLine('repair', runId, ...flags),
      };
    }),
    /** Cheap enough to poll. The details are read again only when this changes. */
    pulse: route(runRefSchema.extend({ cursor: OPERATIONS.runStatus.request! }), async ({ cursor, ...run }) => {
      flagsFor(backend, run.workspace);
      const { status, outcome, cursor: latest = cursor } = await operations.runStatus(run, cursor);
      // A hold's time can be up before any sweep has recorded that.
      const lapsed = (outcome?.expiresAt ?? Infinity) <= clock.now();
      return { status, cursor: latest, lapsed, breakdown: breakdown?.(run.runId)?.message };
    }),
    /** The runs on record with this id, or with the id in this URL. */
    find: route(z.strictObject({ text: z.string() }), async ({ text }) => {
      const { runId } = parseRunArgument(text);
      const all = await Promise.all(names.map((workspace) => operations.runStatus({ workspace, runId })));
      const found = all.filter(({ status }) => status !== 'unseen');
      if (found.length > 0) return found.map((run) => runHeadingSchema.parse(run));
      throw new NotFound(
        `tuckpoint has no record of run ${runId}. Records are kept under a job run's id, not a task run's.`,
      );
    }),
  };
}
