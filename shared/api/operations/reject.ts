import * as z from 'zod';
import { noteSchema } from '../note.ts';
import { defineOperation, RUN } from '../operation.ts';
import { runStatusSchema } from './run-status.ts';

export const rejectionSchema = noteSchema.extend({
  /** The id of the hold that the person read. Their answer is refused if the reasons have changed since. */
  hold: z.string().max(64).optional(),
});
export type Rejection = z.infer<typeof rejectionSchema>;

/** Ends a hold. The run stays failed. */
export const reject = defineOperation({
  method: 'POST',
  path: `${RUN}/reject`,
  grant: 'approve',
  request: rejectionSchema,
  response: runStatusSchema,
  async handler() {
    const { prepareRejection } = await import('../reject.ts');
    return async (...given) => (await prepareRejection(...given))();
  },
});
