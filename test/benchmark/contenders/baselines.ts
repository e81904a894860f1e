import { SECOND } from '../../../shared/util/clock.ts';
import { ManualClock, Workspace, type JobSettings } from '../../../simulator/index.ts';
import { DEFAULT_LATENCY } from '../../simulation/layers/context.ts';
import { scoreOf, type Score } from '../day/score.ts';
import type { Fleet, FleetRun } from '../fleet/fleet.ts';
import { DAY_BEGINS, Stage, timingOf } from '../fleet/schedule.ts';

const POLL_MS = 30 * SECOND;
const RETRIES = 2;

interface Baseline {
  edit?: (settings: JobSettings) => JobSettings;
  follow?: (workspace: Workspace, runId: string) => void;
}

function play<Run extends FleetRun>(seed: number, fleet: Fleet<Run>, { edit = (same) => same, follow }: Baseline) {
  const clock = new ManualClock(DAY_BEGINS);
  const workspace = new Workspace({ seed, clock, timing: timingOf(seed, fleet), keepRequests: false });
  const stage = new Stage(workspace, fleet, {
    addJob: (settings) => workspace.addJob(edit(settings)),
    onStart: (runId) => follow?.(workspace, runId),
  });
  stage.schedule(fleet.runs, DAY_BEGINS);
  workspace.skip();
  return scoreOf(workspace, stage, stage.runIds.keys());
}

/** `max_retries: 2` on every task, and no repair. */
export const playNativeRetries = <Run extends FleetRun>(seed: number, fleet: Fleet<Run>): Score =>
  play(seed, fleet, {
    edit: (settings) => ({ ...settings, tasks: settings.tasks!.map((task) => ({ ...task, max_retries: RETRIES })) }),
  });

/**
 * Our model of the coordinator proposed for Apache Airflow, and not Airflow's code. It polls each run every 30 s from
 * its start, and repairs any ending but success at once, twice at most. A job of one task, which Databricks does not
 * repair, gets a new run instead.
 */
export const playPolling = <Run extends FleetRun>(seed: number, fleet: Fleet<Run>): Score =>
  play(seed, fleet, { follow: (workspace, runId) => coordinate(workspace, runId, RETRIES) });

interface ShownRun {
  job_id: number;
  state: { result_state?: string };
  tasks: { task_key: string }[];
  job_parameters?: { name: string; value?: string }[];
  repair_history?: { id: number; state: { result_state?: string } }[];
}

function coordinate(workspace: Workspace, runId: string, retries: number): void {
  const { databricksMs } = DEFAULT_LATENCY;
  const headers = { authorization: `Bearer ${workspace.token}` };
  const call = (method: string, path: string, body?: object): unknown =>
    JSON.parse(workspace.handle({ method, url: `/api/2.2/jobs/${path}`, headers, body: JSON.stringify(body) }).body);
  const repairIds: number[] = [];

  function send(path: string, request: object, field: 'repair_id' | 'run_id'): number {
    const reply = call('POST', path, request) as Record<string, number | undefined>;
    if (!reply[field]) throw new Error(`The baseline's request was refused: ${JSON.stringify(reply)}`);
    return reply[field];
  }

  function poll(): void {
    const run = call('GET', `runs/get?run_id=${runId}&include_history=${repairIds.length > 0}`) as ShownRun;
    const latest = repairIds.at(-1);
    // Until its own repair has ended, the failure that shows may be the old one.
    const { result_state: result } = (latest ? run.repair_history?.find(({ id }) => id === latest) : run)?.state ?? {};
    if (!result) return workspace.after(POLL_MS, poll);
    if (result === 'SUCCESS' || repairIds.length === retries) return;

    const job_parameters = Object.fromEntries(run.job_parameters?.map(({ name, value }) => [name, value]) ?? []);
    if (run.tasks.length === 1) {
      const start = () => String(send('run-now', { job_id: run.job_id, job_parameters }, 'run_id'));
      return workspace.after(databricksMs, () => coordinate(workspace, start(), retries - 1));
    }
    const rerun = { rerun_all_failed_tasks: true, rerun_dependent_tasks: true };
    const request = { run_id: Number(runId), latest_repair_id: latest, ...rerun, job_parameters };
    workspace.after(databricksMs, () => repairIds.push(send('runs/repair', request, 'repair_id')));
    workspace.after(POLL_MS, poll);
  }
  workspace.after(POLL_MS + databricksMs / 2, poll);
}
