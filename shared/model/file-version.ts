import * as z from 'zod';

/**
 * That a file was saved with this content at `from`, and had not been saved again by `to`. It says nothing of any other
 * time, since Databricks shows only a file's latest save. `file` and `content` are digests.
 */
export const fileVersionSchema = z.object({ file: z.string(), content: z.string(), from: z.number(), to: z.number() });
export type FileVersion = z.infer<typeof fileVersionSchema>;

export const keyOfVersion = ({ file, content, from }: FileVersion): string => `${file} ${content} ${from}`;
