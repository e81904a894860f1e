import type { AdapterServices } from './adapter.ts';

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
