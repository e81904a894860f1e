import type { CodeApi } from '../../databricks/code.ts';
import type { QueryFilter } from '../../databricks/query-history.ts';
import type { StorageApi } from '../../databricks/storage.ts';
import { reachesBackTo, type Commit } from '../../model/delta/commits.ts';
import type { Query } from '../../model/runs/activity.ts';
import type { Run } from '../../model/runs/run.ts';
import type { JobIdentity } from '../../policy/resolve.ts';
import { secretsIn, type Mask } from '../../text/known-secrets.ts';
import { MINUTE } from '../../util/clock.ts';
import { digest } from '../../util/digest.ts';
import { orFailure } from '../../util/errors.ts';
import { memoize } from '../../util/memoize.ts';
import { CONCURRENCY, type SetupContext } from '../context.ts';
import { blockingWarehouse, type readLineage } from '../sql.ts';
import type { ReadCache } from './cache.ts';
import type { Listed } from './listing.ts';

/** As many as any decision reads. */
const MAX_QUERY_PAGES = 5;

/** A table's commits, newest first, and the same by the task run that made them. */
export interface History {
  commits: Commit[];
  byRun: Map<string | undefined, Commit[]>;
}

/** What a backtest reads once, or takes from an earlier backtest, and shares among all its replays. */
export async function openArchive(context: SetupContext, cache: ReadCache, since: number, jobIds: ReadonlySet<string>) {
  const { databricks } = context;
  const { jobs, clusters, storage } = databricks;
  const nodeTypes = memoize((_all: string) => clusters.nodeTypes());
  const identities = await listIdentities(context, jobIds);

  /** Those that came from Databricks, and not from an earlier backtest. */
  const fetchedRuns = new Set<string>();

  async function readRun(runId: string): Promise<Run> {
    const run = await jobs.getRun(runId);
    fetchedRuns.add(runId);
    cache.noteSecrets(secretsIn(run));
    return run;
  }

  async function readHistory(table: string) {
    const commits = await blockingWarehouse(context).history(table, (some) => reachesBackTo(some, since - MINUTE));
    return { since, commits, byRun: Map.groupBy(commits, ({ runId }) => runId) };
  }

  async function readStatements(filter: QueryFilter): Promise<Query[][]> {
    const pages: Query[][] = [];
    for await (const page of databricks.listQueries(filter)) if (pages.push(page) === MAX_QUERY_PAGES) break;
    return pages;
  }

  return {
    cache,
    fetchedRuns,
    clusters: { nodeTypes: () => nodeTypes('all'), policy: memoize(clusters.policy) },
    code: {
      ...databricks.code,
      list: memoize(databricks.code.list),
      query: memoize(databricks.code.query),
      pipeline: memoize(databricks.code.pipeline),
    } satisfies CodeApi,
    identity: memoize(async (jobId): Promise<JobIdentity> => {
      const { id, name, tags } = identities.get(jobId) ?? (await jobs.getJob(jobId));
      return { id, name, tags };
    }),

    /** With `again`, it may have been repaired since it was listed. */
    listedRun({ run: { id, status }, version }: Listed, again: boolean): Promise<Run> {
      const [key, read] = [`${id} ${version}`, () => readRun(id)];
      const rules = { mayKeep: (run: Run) => run.status.phase === 'ended' };
      return again || status.phase !== 'ended'
        ? cache.refresh('run', key, read, rules)
        : cache.read('run', key, -Infinity, read, rules);
    },

    /** For the replay of a run: answers that were read after `at`, and so show all that had happened by then. */
    asOf: (at: number, subject: Pick<Run, 'id'>) => ({
      history: (table: string): Promise<History> =>
        cache.read('history', table, at, () => readHistory(table), { serves: (kept) => kept.since <= since }),
      tablesIn: (schema: string) => cache.read('schema', schema, at, () => blockingWarehouse(context).tablesIn(schema)),
      editedAt: (path: string) => cache.read('edit', path, at, () => databricks.editedAt(path)),
      statements: (filter: QueryFilter) => cache.read('statements', digest(filter), at, () => readStatements(filter)),
      run: (runId: string) => cache.read('related', runId, at, () => readRun(runId)),
      writer: (runId: string) => cache.read('related', `writer ${runId}`, -Infinity, () => jobs.getRunSummary(runId)),
      // It is masked with the secrets of the run that is replayed, which may be the attempt's own or one above it.
      output: (attemptId: string, mask: Mask) =>
        cache.read('output', `${subject.id} ${attemptId}`, at, () => jobs.getOutput(attemptId, mask)),
      clusterEvents: (...filter: Parameters<typeof clusters.events>) =>
        cache.read('events', digest(filter), at, () => clusters.events(...filter)),
      storage: {
        externalVolumes: storage.externalVolumes,
        externalLocations: storage.externalLocations,
        list: (store, folder) => cache.read('input', `list ${store} ${folder}`, at, () => storage.list(store, folder)),
        status: (store, path) => cache.read('input', `status ${store} ${path}`, at, () => storage.status(store, path)),
        table: (parts) => cache.read('input', `table ${JSON.stringify(parts)}`, at, () => storage.table(parts)),
      } satisfies StorageApi,
    }),
  };
}

export type Archive = Awaited<ReturnType<typeof openArchive>> & Awaited<ReturnType<typeof readLineage>>;
export type Archived = ReturnType<Archive['asOf']>;

/**
 * Names and tags decide which policy applies, so they are never kept. The list of jobs has them a hundred at a time,
 * and is followed for as long as that is quicker than asking for each. A job that it does not show is asked for.
 */
async function listIdentities({ databricks }: SetupContext, jobIds: ReadonlySet<string>) {
  const found = new Map<string, JobIdentity>();
  async function list(): Promise<void> {
    let pages = 0;
    for await (const page of databricks.jobs.listJobs()) {
      for (const job of page) if (jobIds.has(job.id)) found.set(job.id, job);
      if (CONCURRENCY * ++pages >= jobIds.size - found.size) return;
    }
  }
  if (jobIds.size > CONCURRENCY) await orFailure(list());
  return found;
}
