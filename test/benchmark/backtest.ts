import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { directTo, dispatcherOver } from '../../cli/demo/dispatcher.ts';
import { VirtualTime } from '../../cli/demo/virtual-time.ts';
import { openCacheFile } from '../../cli/setup/cache-file.ts';
import { connectForSetup } from '../../shared/databricks/admin.ts';
import { tokenCredentials } from '../../shared/databricks/credentials.ts';
import { loadReader } from '../../shared/evidence/code/evidence.ts';
import { policySchema, type PolicyInput } from '../../shared/policy/schema.ts';
import { backtest } from '../../shared/setup/backtest/backtest.ts';
import { NO_STORE } from '../../shared/setup/backtest/cache.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../shared/util/clock.ts';
import { Workspace } from '../../simulator/index.ts';
import { figure, type Figure } from './figure.ts';
import { DAY_BEGINS, Stage, timingOf } from './fleet/schedule.ts';
import { drawUndeclared } from './fleet/undeclared/fleet.ts';
import type { Job } from './fleet/undeclared/jobs.ts';
import { sum } from './statistics.ts';
import { inWorker, workerTask } from './workers.ts';

const DAYS = 30;
/** The fleet's 10,000 runs are played this many times over the period, less its last day, so that all of them end. */
const ROUNDS = 5;
const LATENCY_MS = 150;
/** From the start of the first backtest to the start of the second. */
const BETWEEN_MS = 30 * MINUTE;
const FIRST_AT = DAY_BEGINS + DAYS * DAY;

/** The same seed gives the same workspace, in any thread. Every other failed run of several tasks is repaired by hand. */
function openWorkspace(seed: number, at: number) {
  const time = new VirtualTime(at);
  let isScheduled = false;
  const clock = { now: () => (isScheduled ? Date.now() : DAY_BEGINS) };
  const fleet = drawUndeclared(seed);
  const timing = timingOf(seed, fleet);
  const workspace = new Workspace({ seed, clock, timing, selfDriving: true, rateLimits: true, keepRequests: false });
  const stage = new Stage(workspace, fleet, workspace);
  let failures = 0;
  for (let round = 0; round < ROUNDS; round += 1) {
    for (const run of fleet.runs) {
      workspace.after(Math.floor(((round * DAY + run.startsMs) * (DAYS - 1)) / ROUNDS), () => {
        const runId = stage.start(run);
        if (!run.fault || run.job.tasks.length === 1 || failures++ % 2 === 0) return;
        workspace.after(6 * HOUR, () => workspace.records.run(runId).result === 'FAILED' && workspace.repair(runId));
      });
    }
  }
  isScheduled = true;
  workspace.advance();
  return { time, workspace, jobs: fleet.jobs };
}

/** What an owner might add after the first backtest. */
const editedPolicy = (jobs: Job[]): PolicyInput => ({
  harmlessModules: ['acme_quality', 'acme_metrics', 'acme_schemas'],
  defaults: { backoffSeconds: 120, moreMemory: 2, onDemand: true },
  jobs: jobs.map(({ name, tasks }) => ({
    match: { name },
    mode: 'auto',
    singleTask: 'run-now',
    tasks: Object.fromEntries(
      tasks.flatMap(({ key, kind }) => (kind === 'repeatable' ? [[key, { idempotent: true }]] : [])),
    ),
  })),
});

const cpuSeconds = () => sum(Object.values(process.threadCpuUsage())) / 1e6;

/** The simulator's own processor time is Databricks', and so is left out. */
async function play(opened: ReturnType<typeof openWorkspace>, policy: PolicyInput, at: number, home?: string) {
  const { time, workspace } = opened;
  const { clock } = time;
  const cost = { calls: 0, cpu: -cpuSeconds(), waited: -clock.now() / SECOND, firstResult: Infinity };
  // Virtual time would run on while this loads.
  await loadReader();
  const dispatcher = dispatcherOver(async (request, onStart) => {
    await clock.sleep(LATENCY_MS);
    cost.calls += 1;
    cost.cpu += cpuSeconds();
    const response = directTo(workspace)(request, onStart);
    cost.cpu -= cpuSeconds();
    return response;
  });
  const warehouseId = workspace.warehouse.id;
  const credentials = tokenCredentials(workspace.token);
  const context = {
    ...connectForSetup({ host: workspace.url, credentials, warehouseId, clock, dispatcher }),
    name: 'benchmark',
    warehouseId,
    policy: policySchema.parse(policy),
    // The replays of two backtests can be compared only if both stop at the same time.
    clock: { ...clock, now: () => at },
    progress() {},
  };
  const store = home === undefined ? undefined : openCacheFile({ home, reader: [], now: at, onFailure: assert.fail });
  const seconds = () => cost.cpu + cpuSeconds() + cost.waited + clock.now() / SECOND;
  const report = await time.run(
    backtest(context, { from: at - DAYS * DAY, to: at }, store ?? NO_STORE, () => {
      cost.firstResult = Math.min(cost.firstResult, seconds());
    }),
  );
  store?.close();
  return { calls: cost.calls, firstResult: cost.firstResult, cpu: cost.cpu + cpuSeconds(), seconds: seconds(), report };
}

export async function playFirst(seed: number, home: string) {
  return play(openWorkspace(seed, FIRST_AT), {}, FIRST_AT, home);
}

/** In a thread of its own, so that it starts with nothing compiled and nothing in memory, as a command does. */
export async function playSecond(seed: number, home: string) {
  const at = FIRST_AT + BETWEEN_MS;
  const opened = openWorkspace(seed, at);
  const policy = editedPolicy(opened.jobs);
  const second = await play(opened, policy, at, home);
  const cold = await play(opened, policy, at);
  assert.deepEqual({ ...second.report, cached: undefined }, cold.report);
  return second;
}

export async function backtestFigures(seed: number): Promise<Figure[]> {
  const home = mkdtempSync(join(tmpdir(), 'tuckpoint-'));
  try {
    const first = await inWorker(workerTask(import.meta.url, playFirst, seed, home));
    const second = await inWorker(workerTask(import.meta.url, playSecond, seed, home));
    const both = (name: string, of: (played: typeof first) => number) =>
      figure(name, of(second), { baseline: of(first) });
    return [
      figure('Time (s)', second.seconds, { baseline: first.seconds, atMost: first.seconds / 20 }),
      both('Of which processor time (s)', ({ cpu }) => cpu),
      both('Time to the first replayed run (s)', ({ firstResult }) => firstResult),
      both('Databricks calls', ({ calls }) => calls),
      both('Runs', ({ report }) => report.runs),
      both('Failures', ({ report }) => report.totals.failures),
      both('Failures that would have been repaired', ({ report }) => report.totals.repair),
      figure('Size of the cache (MiB)', statSync(join(home, 'backtest/cache.sqlite')).size / 2 ** 20),
    ];
  } finally {
    rmSync(home, { recursive: true });
  }
}
