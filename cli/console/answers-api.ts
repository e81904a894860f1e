import * as z from 'zod';
import { answerAll } from '../../shared/api/many/answer-all.ts';
import { noteSchema } from '../../shared/api/note.ts';
import { answerSchema, MAX_PREVIEWED } from '../../shared/api/operations/preview-answers.ts';
import { revocationSchema } from '../../shared/api/operations/revoke.ts';
import { choicesSchema } from '../../shared/model/approval.ts';
import { idSchema, runRefSchema, workspaceNameSchema } from '../../shared/model/runs/ids.ts';
import { withFlags } from '../../shared/text/shell.ts';
import { describeStanding, describeWithdrawal } from '../../shared/text/withdrawal-wording.ts';
import { flagsFor, route, type Backend } from './backend.ts';

/** The page always says which hold was read. */
const hold = z.string().min(1).max(64);
const rejectionSchema = noteSchema.extend({ run: runRefSchema, hold });
const approvalSchema = rejectionSchema.extend({
  rollback: z.boolean().optional(),
  remember: z.boolean().optional(),
  choices: choicesSchema.pick({ tasks: true, set: true, reset: true, remedy: true }).optional(),
});
const manySchema = answerSchema.extend({ workspace: workspaceNameSchema });

/** What a person answers, and the answers that are remembered. */
export function answersApi(backend: Backend) {
  const { operations, workspaces } = backend;

  /** A refusal may advise a command, which has to reach the same ledger. */
  async function within<T>(workspace: string, work: (flags: string[]) => Promise<T>): Promise<T> {
    const flags = flagsFor(backend, workspace);
    return work(flags).catch((error: Error) => {
      throw Object.assign(error, { message: withFlags(error.message, flags) });
    });
  }

  return {
    approve: route(approvalSchema, ({ run, ...approval }) =>
      within(run.workspace, () => operations.approve(run, approval)),
    ),
    reject: route(rejectionSchema, ({ run, ...rejection }) =>
      within(run.workspace, () => operations.reject(run, rejection)),
    ),
    preview: route(
      manySchema.extend({ runIds: z.array(idSchema).min(1).max(MAX_PREVIEWED) }),
      ({ workspace, ...selection }) => within(workspace, () => operations.previewAnswers(workspace, selection)),
    ),
    answerMany: route(
      manySchema.extend({
        ...noteSchema.shape,
        holds: z.array(z.strictObject({ runId: idSchema, hold, jobId: idSchema.optional() })).max(MAX_PREVIEWED),
      }),
      ({ workspace, holds, ...answer }) =>
        within(workspace, (flags) =>
          Array.fromAsync(answerAll(operations, workspace, answer, holds), (one) => ({
            ...one,
            why: one.why && withFlags(one.why, flags),
          })),
        ),
    ),
    remembered: route(z.strictObject({}), async () => {
      const all = await Promise.all(workspaces.keys().map((name) => operations.remembered(name)));
      return {
        approvals: all.flatMap(({ approvals }) => approvals),
        withdrawals: all
          .flatMap(({ withdrawals }) => withdrawals)
          .map((one) => ({ ...one, finding: `${describeWithdrawal(one)} ${describeStanding(one)}` })),
      };
    }),
    revoke: route(revocationSchema.extend({ workspace: workspaceNameSchema }), ({ workspace, ...revocation }) =>
      within(workspace, () => operations.revoke(workspace, revocation)),
    ),
  };
}
