import { expect, test } from 'vitest';
import { DAY } from '../../shared/util/clock.ts';
import { chain, notebook } from '../../simulator/index.ts';
import { APPEND, ORDERS } from '../support/fixtures/tables.ts';
import { LOAD, nightly, READ, REPLACES } from '../support/nightly-code.ts';
import { reasonOf, verdictLine } from '../support/reasons.ts';

const CALLS = 'import acme\nacme.track("loaded")';
const POSTS = 'import requests\nrequests.post("https://partner.example.com/invoices", json={})';
const OVERWRITE = { ...APPEND, mode: 'overwrite' };

async function remember(world, { runId }, request = {}) {
  const { remembered } = await world.operations.approve(world.ref(runId), { remember: true, ...request });
  expect((await world.outcome(runId)).kind).toBe('succeeded');
  return remembered;
}

test('an approval is remembered until the code changes, and a repair that relies on it says so', async () => {
  const world = await nightly([READ, CALLS, REPLACES], { by: 'on-call' });
  const held = await world.fails([OVERWRITE]);
  expect(reasonOf(held, 'not-declared').message).toContain('approve with `--remember`');
  const [approval, ...others] = await remember(world, held, { note: 'It only counts' });
  expect(others).toEqual([]);
  expect(approval).toMatchObject({ by: 'on-call', note: 'It only counts', jobId: world.jobId, task: 'load' });
  expect(approval.effects.at(-1).location).toEqual({ file: LOAD, cell: 2, line: 2, text: 'acme.track("loaded")' });
  expect((await world.listed()).approvals).toEqual([approval]);

  const { runId, kind } = await world.fails([OVERWRITE]);
  expect([kind, world.rows()]).toEqual(['succeeded', 3]);
  expect(JSON.stringify(await world.operations.show(world.ref(runId)))).toContain(
    `relying on the remembered approval ${approval.id} (on-call, `,
  );
  expect(verdictLine(await world.fails([], { id: world.addJob() }))).toBe('held: not-declared');

  await world.edit(READ, CALLS, `${REPLACES}\nprint("new")`);
  expect(reasonOf(await world.fails(), 'not-declared').message).toMatch(
    new RegExp(`${approval.id} .* has lapsed, because the code has changed`),
  );
});

test('with no token for its Git host, it lasts as long as the commit, since the module may be in the repository', async () => {
  const git_source = { git_url: 'https://git.example.com/etl', git_provider: 'gitHub', git_branch: 'main' };
  const inGit = (task) => ({ ...task, notebook_task: { notebook_path: task.task_key, source: 'GIT' } });
  const world = await nightly([], { job: { git_source, tasks: chain(['load', 'report']).tasks.map(inGit) } });
  world.simulator.code.pushCommit('main', { 'load.py': notebook(READ, CALLS), 'report.py': notebook('pass') });
  await remember(world, await world.fails());
  expect((await world.fails()).kind).toBe('succeeded');
  world.simulator.code.pushCommit('main', { 'acme.py': POSTS });
  expect(reasonOf(await world.fails(), 'not-declared').message).toContain('has lapsed, because the code has changed');
});

test('one that is revoked holds again', async () => {
  const world = await nightly([POSTS]);
  const [{ id }] = await remember(world, await world.fails());
  expect((await world.revoke(id)).approvals).toMatchObject([{ id, revoked: { by: 'operator' } }]);
  expect([(await world.listed()).approvals, verdictLine(await world.fails())]).toEqual([[], 'held: not-declared']);
  await expect(world.revoke('0123456789')).rejects.toThrow('no remembered approval or withdrawal 0123456789');
});

test('history still decides an append', async () => {
  const world = await nightly([READ, POSTS, `df.write.mode("append").saveAsTable("${ORDERS}")`]);
  await remember(world, await world.fails());
  const held = await world.fails([APPEND]);
  expect([verdictLine(held), world.rows()]).toEqual(['held: partial-write', 5]);
  await expect(remember(world, held)).rejects.toThrow('not held for an outside effect');
  expect(world.rows()).toBe(5);
});

test('a line that the hold did not show is not vouched for', async () => {
  const world = await nightly([CALLS, 'print(1)', POSTS]);
  const [{ id }] = await remember(world, await world.fails([], { failsInCell: 1 }));
  expect((await world.fails([], { failsInCell: 1 })).kind).toBe('succeeded');
  const { message } = reasonOf(await world.fails([], { failsInCell: 2 }), 'not-declared');
  expect(message).toMatch(new RegExp(`requests.post[^]*${id} .* is for other lines`));
});

test('of more lines than a hold quotes, only those quoted are remembered, and it is not offered', async () => {
  const world = await nightly(Array.from({ length: 7 }, () => POSTS));
  const held = await world.fails();
  expect(held.reasons[0].message).not.toContain('--remember');
  expect((await remember(world, held))[0].effects.map(({ location }) => location.cell)).toEqual([1, 2, 3, 4, 5]);
  expect((await remember(world, await world.fails()))[0].effects).toHaveLength(2);
  expect((await world.fails()).kind).toBe('succeeded');
});

test('it carries over to another day, and not to other parameters', async () => {
  const parameters = [
    { name: 'day', default: '{{job.start_time.iso_date}}' },
    { name: 'run', default: '{{job.run_id}}' },
    { name: 'since', default: '2026-01-01' },
    { name: 'mode', default: 'preview' },
  ];
  const world = await nightly(['import acme\nacme.bill(dbutils.widgets.get("mode"))'], { job: { parameters } });
  await remember(world, await world.fails());
  await world.advance(DAY);
  expect((await world.fails([], { parameters: { since: '2026-02-01' } })).kind).toBe('succeeded');
  const held = await world.fails([], { parameters: { mode: 'live' } });
  expect(reasonOf(held, 'not-declared').message).toContain('this run has other parameters');
});

test.each([
  ['part of its code cannot be fetched', ['%run ./missing', POSTS], {}],
  ['the policy has `idempotent: false`', [POSTS], { tasks: { load: { idempotent: false } } }],
  ['writes to tables', [READ, 'df.write.mode("append").saveAsTable(df.first()[0])'], {}],
])('it is neither offered nor accepted where %s', async (reason, cells, options) => {
  const world = await nightly(cells, options);
  const held = await world.fails();
  expect(reasonOf(held, 'not-declared').message).not.toContain('--remember');
  await expect(remember(world, held)).rejects.toThrow(reason);
  expect([(await world.listed()).approvals, (await world.outcome(held.runId)).kind]).toEqual([[], 'held']);
});

test('code that was edited after the hold is not vouched for', async () => {
  const world = await nightly([POSTS]);
  const held = await world.fails();
  await world.edit(POSTS, CALLS);
  await expect(remember(world, held)).rejects.toThrow('has changed since the attempt');
});

test('it is offered only where it would clear the task, whatever the quoted code says', async () => {
  const world = await nightly([READ, CALLS]);
  expect(reasonOf(await world.fails(), 'not-declared').rememberable).toBe(true);
  const advice = 'To vouch for this code until it changes, approve with `--remember`.';
  const posts = Array.from({ length: 6 }, (_, n) => `requests.post("https://a.example.com/${n}", "${advice}")`);
  await world.edit(READ, ['import requests', ...posts].join('\n'));
  expect(reasonOf(await world.fails(), 'not-declared').rememberable).toBeUndefined();
});
