import pMap from 'p-map';
import * as z from 'zod';
import { LEDGER_CONCURRENCY } from '../../ledger/table.ts';
import { findingOf } from '../../model/advice.ts';
import { outcomeKindSchema } from '../../model/outcome.ts';
import { idSchema } from '../../model/runs/ids.ts';
import { findWorkspace } from '../../services.ts';
import { headline } from '../../text/phrases.ts';
import { oneLine } from '../../text/plain.ts';
import { defineOperation, WORKSPACE } from '../operation.ts';
import { runStatusSchema, statusOf, successorOf } from './run-status.ts';

export const RUNS_A_REQUEST = 1000;

const runOutcomeSchema = z.object({
  runId: z.string(),
  status: runStatusSchema.shape.status,
  /** The older run of its job that it waits for. */
  behind: z.string().optional(),
  /** Present when settled, with the code and first line of the reason that matters most. */
  outcome: z
    .object({ kind: outcomeKindSchema, code: z.string(), message: z.string(), successorId: z.string().optional() })
    .optional(),
});
export type RunOutcome = z.infer<typeof runOutcomeSchema>;

/** How many runs stand, in brief. It reads the ledger alone. */
export const runOutcomes = defineOperation({
  method: 'POST',
  path: `${WORKSPACE}/outcomes`,
  grant: 'read',
  request: z.strictObject({ runIds: z.array(idSchema).max(RUNS_A_REQUEST) }),
  response: z.object({ runs: z.array(runOutcomeSchema) }),
  handler:
    () =>
    async ({ services: { ledger, clock, workspaces } }, workspace, { runIds }) => {
      findWorkspace(workspaces, workspace);
      const read = async (runId: string): Promise<RunOutcome> => {
        const record = await ledger.record({ workspace, runId });
        const status = statusOf(record, clock.now());
        const outcome = status === 'settled' ? record?.outcome : undefined;
        if (!outcome) return { runId, status, behind: record?.behind };
        const { code = outcome.kind, message } = findingOf(outcome) ?? outcome.reasons[0] ?? {};
        const reason = { code, message: oneLine(headline(message), 400) };
        return { runId, status, outcome: { kind: outcome.kind, ...reason, successorId: successorOf(outcome) } };
      };
      return { runs: await pMap(runIds, read, { concurrency: LEDGER_CONCURRENCY }) };
    },
});
