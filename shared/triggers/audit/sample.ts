import { Warehouse } from '../../databricks/warehouse.ts';
import { expectationOf } from '../../decide/audit/expect.ts';
import { readCodeEvidence } from '../../evidence/code/evidence.ts';
import { loadRun, readJobPolicy } from '../../evidence/load.ts';
import { sharingReads } from '../../evidence/shared-reads.ts';
import { readAuditedJobs } from '../../ledger/audit-cursor.ts';
import { addFileVersions } from '../../ledger/file-versions.ts';
import type { Sample } from '../../model/audit-sample.ts';
import { attemptsThatRan, firstStartOf } from '../../model/runs/progress.ts';
import { identityOf, type JobIdentity } from '../../policy/resolve.ts';
import type { Services, Workspace } from '../../services.ts';
import { DAY, HOUR } from '../../util/clock.ts';
import { Unavailable } from '../../util/errors.ts';

// The audit's first half, which needs no warehouse: which runs to look at, and what is believed of their tasks.

/** Lineage is from 15 minutes to some hours late. */
const LINEAGE_LAG_MS = 3 * HOUR;
/** Long enough for a monthly job. */
const LOOK_BACK_MS = 35 * DAY;

/** The managed jobs, the longest unvisited first. */
export async function jobsInTurn(services: Services, { name, databricks }: Workspace): Promise<JobIdentity[]> {
  const audited = await readAuditedJobs(services.ledger.table, name);
  const managed: JobIdentity[] = [];
  for await (const page of databricks.jobs.listJobs()) {
    for (const job of page)
      if ((await readJobPolicy(services, name, job)).mode !== 'off') managed.push(identityOf(services.policy, job));
  }
  const visitedAt = ({ id }: JobIdentity) => audited.get(id)?.visitedAt ?? 0;
  return managed.sort((a, b) => visitedAt(a) - visitedAt(b));
}

/** Its latest success that lineage has had time to record, if it has one. */
export async function readSample(
  services: Services,
  workspace: Workspace,
  job: JobIdentity,
): Promise<Sample | undefined> {
  const { databricks } = workspace;
  const until = services.clock.now() - LINEAGE_LAG_MS;
  const filter = { jobId: job.id, only: 'completed', startedFrom: until - LOOK_BACK_MS, startedTo: until } as const;
  for await (const page of databricks.jobs.listRuns(filter)) {
    const [latest] = page
      .filter(({ status, type, endedAt }) => status.result === 'SUCCESS' && type !== 'WORKFLOW_RUN' && endedAt <= until)
      .sort((a, b) => b.startedAt - a.startedAt);
    if (!latest) return undefined;

    const run = await databricks.jobs.getRun(latest.id);
    const loaded = await loadRun(services, workspace, run, { claims: [], rollbacks: [] }, { knownJob: job });
    const tasks = loaded.progress.tasks.filter(
      (task) => task.definition.kind !== 'condition' && attemptsThatRan(task).length > 0,
    );
    const reader = sharingReads({ ...databricks, warehouse: new Warehouse(undefined, services.clock) }, loaded);
    const { code, fileVersions } = await readCodeEvidence(reader, loaded, tasks);
    if (fileVersions) await addFileVersions(services.ledger.table, workspace.name, job.id, fileVersions);
    for (const read of code.values()) if (read instanceof Unavailable) throw read;
    const expectations = tasks.map((task) => expectationOf(task, { ...loaded, code }));
    return { job, runId: run.id, runUrl: run.url, startedAt: firstStartOf(run), tasks: expectations };
  }
  return undefined;
}
