import { LRUCache } from 'lru-cache';

/**
 * Keeps the answers of calls by key, up to a total size. Callers that come while a call is under way share it, and a
 * failure is not kept.
 */
export function callCache<T>(maxSize: number, sizeOf: (answer: T) => number) {
  // The cache has no place for `undefined`, so each answer is boxed.
  const cache = new LRUCache<string, [T], () => Promise<T>>({
    maxSize,
    sizeCalculation: ([answer]) => sizeOf(answer) + 1,
    fetchMethod: async (_key, _stale, { context: call }) => [await call()],
    // A call that is evicted before it ends still has callers.
    ignoreFetchAbort: true,
  });
  return async (key: string, call: () => Promise<T>): Promise<T> => (await cache.forceFetch(key, { context: call }))[0];
}
