import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { rateLimited } from '../../shared/databricks/rate-limit.ts';
import { systemClock } from '../../shared/util/clock.ts';
import { chain, Workspace } from '../../simulator/index.ts';

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

test('a rate-limited client takes half of each rate limit, and one endpoint does not delay another', async () => {
  const simulator = new Workspace({ rateLimits: true, selfDriving: false });
  const jobId = simulator.addJob(chain(2));
  const headers = { authorization: `Bearer ${simulator.token}` };
  const send = rateLimited(async ({ path }) => simulator.handle({ method: 'GET', url: path, headers }), systemClock);
  const paths = [`/api/2.2/jobs/get?job_id=${jobId}`, '/api/2.2/jobs/runs/list'].flatMap((path) =>
    Array(45).fill(path),
  );
  const replies = Promise.all(paths.map((path) => send({ path })));
  await vi.runAllTimersAsync();
  expect(new Set((await replies).map(({ status }) => status))).toEqual(new Set([200]));
  const bySecond = Map.groupBy(simulator.records.requests, ({ at }) => at);
  expect([...bySecond.values()].map(({ length }) => length)).toEqual([25, 25, 25, 10, 5]);
});

test.for([
  ['2.0/workspace/export?path=/jobs/ID', 30],
  ['2.0/workspace/list?path=/ID', 25],
  ['2.0/workspace/get-status?path=/ID', 10],
  ['2.0/sql/history/queries?page_token=ID', 5],
  ['2.0/permissions/jobs/ID', 50],
  ['2.0/pipelines/ID', 10],
  ['2.0/notification-destinations/ID', 10],
  ['2.0/fs/files/Volumes/ID/a.whl', 10],
  ['2.1/unity-catalog/tables/prod.sales.ID', 100],
] as const)('%s is sent %i times a second, whatever the id', async ([path, perSecond]) => {
  const sentAt = [];
  const send = rateLimited(async () => void sentAt.push(Date.now()), systemClock);
  for (let id = 0; id <= perSecond; id += 1) void send({ path: `/api/${path.replace('ID', `id${id}`)}` });
  await vi.runAllTimersAsync();
  expect(sentAt).toEqual([...Array(perSecond).fill(0), 1000]);
});
