import { LRUCache } from 'lru-cache';
import type { Clock } from './clock.ts';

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

/** Keeps each answer for as long as its next caller allows. Callers share a call likewise, and a failure is not kept. */
export function recentCalls(clock: Clock, max: number) {
  const recent = new LRUCache<string, { at: number; answer: Promise<unknown> }>({ max });
  return <T>(key: string, keptMs: number, call: () => Promise<T>): Promise<T> => {
    const [kept, now] = [recent.get(key), clock.now()];
    if (kept && now - kept.at < keptMs) return kept.answer as Promise<T>;
    const answer = call();
    answer.catch(() => recent.delete(key));
    recent.set(key, { at: now, answer });
    return answer;
  };
}
