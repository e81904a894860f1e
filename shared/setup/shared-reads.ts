import type { CodeObject, Downloaded } from '../databricks/code.ts';
import type { ListQueries } from '../databricks/query-history.ts';
import { CLOCK_SLACK_MS } from '../decide/writes/suspects.ts';
import type { Query } from '../model/runs/activity.ts';
import { callCache } from '../util/call-cache.ts';
import { DAY } from '../util/clock.ts';
import { orRefusal, ReadFailed } from '../util/errors.ts';
import type { SetupContext } from './context.ts';

export const MAX_KEPT_BYTES = 64 * 2 ** 20;
const MAX_KEPT_ENTRIES = 200_000;

/** As `callCache`, but a refusal is kept too. An outage is not. */
export function readCache<T>(maxSize: number, sizeOf: (answer: T) => number) {
  const cached = callCache<T | ReadFailed>(maxSize, (answer) => (answer instanceof ReadFailed ? 0 : sizeOf(answer)));
  return async (key: string, read: () => Promise<T>): Promise<T> => {
    const answer = await cached(key, () => orRefusal(read()));
    if (answer instanceof ReadFailed) throw answer;
    return answer;
  };
}

/**
 * For a command that goes over many jobs and reports on them as they are now. It asks once for what they have in
 * common, so it must not be used to decide on a repair that will be sent.
 */
export function withSharedReads(context: SetupContext): SetupContext {
  const { databricks } = context;
  const { code, listQueries } = databricks;
  const listings = readCache<CodeObject[] | undefined>(MAX_KEPT_ENTRIES, (objects) => objects?.length ?? 0);
  const downloads = readCache<Downloaded | undefined>(MAX_KEPT_BYTES, (file) => file?.bytes.length ?? 0);
  const editTimes = readCache<number | undefined>(MAX_KEPT_ENTRIES, () => 0);
  return {
    ...context,
    databricks: {
      ...databricks,
      code: {
        ...code,
        list: (folder) => listings(folder, () => code.list(folder)),
        download: (path, kind, listed) => downloads(`${kind} ${path}`, () => code.download(path, kind, listed)),
      },
      editedAt: (path) => editTimes(path, () => databricks.editedAt(path)),
      listQueries: sharingUnfinished(listQueries, context.clock.now()),
    },
  };
}

/** Query History has one rate limit for a whole account, and few statements are unfinished at once. */
function sharingUnfinished(list: ListQueries, now: number): ListQueries {
  const startedTo = now + CLOCK_SLACK_MS;
  const startedFrom = startedTo - 30 * DAY;
  const byStatus = readCache<Query[]>(MAX_KEPT_ENTRIES, ({ length }) => length);
  return async function* (filter) {
    if ('id' in filter || filter.warehouseId || filter.startedFrom < startedFrom || filter.startedTo > startedTo)
      return yield* list(filter);
    const { status } = filter;
    if (!status) return yield* list(filter);
    const all = await byStatus(status, async () =>
      (await Array.fromAsync(list({ startedFrom, startedTo, status }))).flat(),
    );
    // One that shows no start may be any run's.
    yield all.filter(({ startedAt: at }) => !at || (at >= filter.startedFrom && at <= filter.startedTo));
  };
}
