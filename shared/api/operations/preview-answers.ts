import * as z from 'zod';
import { causeSchema } from '../../model/hold-cause.ts';
import { idSchema, runHeadingSchema } from '../../model/runs/ids.ts';
import { defineOperation, WORKSPACE } from '../operation.ts';

/** This keeps a response within the 6 MB that a Lambda function may return. */
export const MAX_PREVIEWED = 1000;

export const answerSchema = z.strictObject({
  answer: z.enum(['approve', 'reject']),
  /** The causes that are being answered. By default, each hold's own. */
  causes: z.array(causeSchema).min(1).max(20).optional(),
});
export type Answer = z.infer<typeof answerSchema>;

/** Each of `runIds`, `jobId` and `causes` narrows the holds. */
export const selectionSchema = answerSchema
  .extend({ runIds: z.array(idSchema).min(1).max(MAX_PREVIEWED).optional(), jobId: idSchema.optional() })
  .refine(({ runIds, jobId, causes }) => runIds ?? jobId ?? causes, 'expected runs, a job or a cause');
export type Selection = z.infer<typeof selectionSchema>;

const previewedSchema = runHeadingSchema.extend({ hold: z.string(), cause: z.string() });

const previewSchema = z.object({
  /** Oldest run first, which is the order to give them to `answerHolds` in. */
  toAnswer: z.array(
    previewedSchema.extend({
      /** The first of the tasks that an approval would rerun, and their number. Absent if that was not kept. */
      tasks: z.array(z.string()).optional(),
      taskCount: z.number().optional(),
      /** What an approval waives, each with its first line and what waiving it accepts. */
      reasons: z.array(z.object({ cause: z.string(), message: z.string(), risk: z.string().optional() })),
    }),
  ),
  stillHeld: z.array(previewedSchema.extend({ further: z.array(z.string()), why: z.string() })),
  /** Runs that were named, and have no hold or none that was asked for. */
  passedOver: z.array(z.object({ runId: z.string(), why: z.string() })),
  /** How many more matched than there was room for. */
  omitted: z.number(),
  /** Runs among those asked for that have had this answer already, as from a command that was cut short. */
  underWay: z.array(z.string()),
  /** The causes of the holds that did not match. */
  otherCauses: z.array(z.string()),
});
export type Preview = z.infer<typeof previewSchema>;

/** Says what one answer to many holds would do. It goes by the holds as they were stored, and changes nothing. */
export const previewAnswers = defineOperation({
  method: 'POST',
  path: `${WORKSPACE}/holds/preview`,
  grant: 'read',
  request: selectionSchema,
  response: previewSchema,
  handler: async () => (await import('../many/preview.ts')).preview,
});
