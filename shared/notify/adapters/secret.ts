import * as z from 'zod';
import { parseJson } from '../../databricks/json.ts';
import type { AdapterServices } from './adapter.ts';

/** A webhook's URL, stored bare or as `{"url": "..."}`. */
export const urlIn = (secret: string): URL | null =>
  URL.parse(z.object({ url: z.string() }).safeParse(parseJson(secret)).data?.url ?? secret);

/** Runs requests with a secret's text. After a failure it is read afresh, as it may have been replaced. */
export function withSecret(secretId: string, { readSecret }: Pick<AdapterServices, 'readSecret'>) {
  let failed = false;
  return async <T>(request: (secret: string) => Promise<T>): Promise<T> => {
    const forceFetch = failed;
    failed = false;
    try {
      // Editors add a byte order mark and a last line break, and `trim` takes both.
      return await request((await readSecret(secretId, { forceFetch })).trim());
    } catch (error) {
      failed = true;
      throw error;
    }
  };
}
