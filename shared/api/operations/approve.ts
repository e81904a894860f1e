import * as z from 'zod';
import { choicesSchema } from '../../model/approval.ts';
import { rememberedSchema } from '../../model/remembered.ts';
import { defineOperation, RUN } from '../operation.ts';
import { rejectionSchema } from './reject.ts';
import { runStatusSchema } from './run-status.ts';

const approvalRequestSchema = rejectionSchema.extend({
  /** Run the rollbacks that the hold offers, rather than repair over the writes. */
  rollback: z.boolean().optional(),
  /** `false` gives the choices without waiving any reason for a hold. */
  waive: z.boolean().optional(),
  /** Also vouch for the outside and unknown effects that the hold quotes, until their code changes. */
  remember: z.boolean().optional(),
  choices: choicesSchema.optional(),
});
export type ApprovalRequest = z.infer<typeof approvalRequestSchema>;

/** Records the approval, then does as `repair` does. */
export const approve = defineOperation({
  method: 'POST',
  path: `${RUN}/approve`,
  grant: 'approve',
  request: approvalRequestSchema,
  response: runStatusSchema.extend({ remembered: z.array(rememberedSchema).optional() }),
  async handler() {
    const { prepareApproval } = await import('../approve.ts');
    return async (...given) => (await prepareApproval(...given))();
  },
});
