import { reachesBackTo } from '../../model/delta/commits.ts';
import type { JobIdentity } from '../../policy/resolve.ts';
import { MINUTE } from '../../util/clock.ts';
import { memoize } from '../../util/memoize.ts';
import type { SetupContext } from '../context.ts';
import { blockingWarehouse, readLineage } from '../sql.ts';

/** What a backtest reads as it stands today, once, and shares among all its replays. */
export async function openArchive(context: SetupContext, since: number) {
  const { databricks } = context;
  const nodeTypes = memoize((_all: string) => databricks.clusters.nodeTypes());
  return {
    clusters: {
      ...databricks.clusters,
      nodeTypes: () => nodeTypes('all'),
      policy: memoize(databricks.clusters.policy),
    },
    ...(await readLineage(context, since)),
    /** Its commits, newest first, and the same by the task run that made them. */
    history: memoize(async (table) => {
      const commits = await blockingWarehouse(context).history(table, (some) => reachesBackTo(some, since - MINUTE));
      return { commits, byRun: Map.groupBy(commits, ({ runId }) => runId) };
    }),
    tablesIn: memoize((schema) => blockingWarehouse(context).tablesIn(schema)),
    editedAt: memoize((path) => databricks.editedAt(path)),
    code: {
      ...databricks.code,
      list: memoize(databricks.code.list),
      query: memoize(databricks.code.query),
      pipeline: memoize(databricks.code.pipeline),
    },
    storage: databricks.storage,
    writer: memoize((runId) => databricks.jobs.getRunSummary(runId)),
    identity: memoize(async (jobId): Promise<JobIdentity> => {
      const { id, name, tags } = await databricks.jobs.getJob(jobId);
      return { id, name, tags };
    }),
  };
}

export type Archive = Awaited<ReturnType<typeof openArchive>>;
export type History = Awaited<ReturnType<Archive['history']>>;
