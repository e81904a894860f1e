import * as z from 'zod';

/** SQL statements that an unfinished read of the tables has submitted, by a digest of their text. */
export const submittedSchema = z.object({ at: z.number(), ids: z.record(z.string(), z.string()) });
export type Submitted = z.infer<typeof submittedSchema>;
