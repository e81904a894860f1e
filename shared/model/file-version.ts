import * as z from 'zod';

/**
 * That a file was saved with this content at `from`, and had not been saved again by `to`. It says nothing of any other
 * time, since Databricks shows only a file's latest save. `file`, `content` and `folder` are digests. A folder has
 * a version too, with no content, which says only that it was there at `to`.
 */
export const fileVersionSchema = z.object({
  file: z.string(),
  content: z.string(),
  from: z.number(),
  to: z.number(),
  folder: z.string().optional(),
});
export type FileVersion = z.infer<typeof fileVersionSchema>;

export const keyOfVersion = ({ file, content, from }: FileVersion): string => `${file} ${content} ${from}`;
