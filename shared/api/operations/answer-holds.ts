import * as z from 'zod';
import { idSchema } from '../../model/runs/ids.ts';
import { noteSchema } from '../note.ts';
import { defineOperation, WORKSPACE } from '../operation.ts';
import { answerSchema } from './preview-answers.ts';

export const HOLDS_A_REQUEST = 100;

const answersSchema = answerSchema.extend({
  ...noteSchema.shape,
  /** From the first response, when there are several requests. A rerun that fails after it stops its job's later runs. */
  since: z.number().optional(),
  /** As the preview gave them, and in its order. */
  holds: z
    .array(z.strictObject({ runId: idSchema, hold: z.string().min(1).max(64) }))
    .min(1)
    .max(HOLDS_A_REQUEST),
});
export type Answers = z.infer<typeof answersSchema>;

const answeredSchema = z.object({
  runId: z.string(),
  /** `left`: its hold has changed or ended, or has a further reason. `failed`: an error, so it can be tried again. */
  result: z.enum(['approved', 'rejected', 'left', 'failed']),
  why: z.string().optional(),
});
export type Answered = z.infer<typeof answeredSchema>;

/** Answers each hold as `approve` or `reject` does. It returns in good time, so the holds that it omits are sent again. */
export const answerHolds = defineOperation({
  method: 'POST',
  path: `${WORKSPACE}/holds/answer`,
  grant: 'approve',
  request: answersSchema,
  response: z.object({ since: z.number(), results: z.array(answeredSchema) }),
  handler: async () => (await import('../many/answer.ts')).answerEach,
});
