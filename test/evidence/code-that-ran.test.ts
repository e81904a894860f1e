import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { HOUR } from '../../shared/util/clock.ts';
import { Unavailable } from '../../shared/util/errors.ts';
import { chain, notebook, wheel } from '../../simulator/index.ts';
import { kindsOf, POST, startWithCode } from '../support/code-evidence.ts';
import { FLAKY } from '../support/fixtures/errors.ts';

const LOAD = '/Workspace/jobs/load';
const UTIL = '/Workspace/jobs/util.py';
const failsIn = (failsInCell) => ({ ...FLAKY, failsInCell });

/** Serves an export whose cells are those that `edit` leaves. */
function editExports(workspace, runId, edit) {
  const { id } = workspace.records.run(runId).attempts.findLast(({ taskKey }) => taskKey === 'load');
  const headers = { authorization: `Bearer ${workspace.token}` };
  const { body } = workspace.handle({ method: 'GET', url: `/api/2.2/jobs/runs/export?run_id=${id}`, headers });
  const edited = body.replace(/(?<=MODEL = ')[^']+/, (encoded) => {
    const model = JSON.parse(decodeURIComponent(atob(encoded)));
    edit(model.commands);
    return btoa(encodeURIComponent(JSON.stringify(model)));
  });
  workspace.faults.add({ on: 'jobs/runs/export', status: 200, body: edited, times: Infinity });
}

describe('a cell', () => {
  const code = { [LOAD]: notebook('%md Load', '%run ./setup', 'x = 1', POST), '/jobs/setup': notebook('y = 2') };

  test('that was skipped is not reached, though a rerun would run it', async () => {
    const { reached, rerun, changed } = await startWithCode(code).fail({}, failsIn(2)).read();
    expect({ reached, changed }).toEqual({ reached: [], changed: [] });
    expect(rerun.effects).toMatchObject([{ kind: 'outside', at: { file: LOAD, cell: 4, line: 2 } }]);
  });

  test('that failed is reached', async () => {
    expect(kindsOf((await startWithCode(code).fail({}, failsIn(3)).read()).reached)).toEqual(['outside load']);
  });

  test('that any retry or earlier repair reached counts', async () => {
    const world = startWithCode(code);
    const retried = world.fail({ max_retries: 1 }, [failsIn(3), failsIn(2)]);
    const repaired = world.fail({}, [failsIn(3), failsIn(2)]);
    world.repairByHand(repaired.runId, {});
    for (const run of [retried, repaired]) expect(kindsOf((await run.read()).reached)).toEqual(['outside load']);
  });

  test.for<[string, (cells) => unknown]>([
    ['has times', (cells) => (cells.at(-1).startTime = cells.at(-2).startTime)],
    ['has no summary', (cells) => (cells.at(-1).errorSummary = null)],
    ['follows no failure', (cells) => (cells.at(-2).state = 'finished')],
    ['comes before the failure', (cells) => (cells.at(-1).position = 0)],
    ['follows a failure from before the attempt', (cells) => (cells.at(-2).startTime -= HOUR)],
    ['is missing from an export that shows no failure', (cells) => cells.splice(-2)],
  ])('that %s is reached', async ([, edit]) => {
    const { workspace, fail } = startWithCode(code);
    const { runId, read } = fail({}, failsIn(2));
    editExports(workspace, runId, edit);
    expect(kindsOf((await read()).reached)).toEqual(['outside load']);
  });
});

describe('with no export', () => {
  const options = { switches: { exportsFailedRuns: false } };

  test('all of an unchanged notebook is reached', async () => {
    const { read } = startWithCode({ [LOAD]: notebook('x = 1', POST) }, options).fail({}, failsIn(0));
    expect(kindsOf((await read()).reached)).toEqual(['outside load']);
  });

  test('what an edited notebook ran is unknown', async () => {
    const { workspace, fail } = startWithCode({ [LOAD]: notebook(POST) }, options);
    const { read } = fail();
    workspace.editCode({ [LOAD]: notebook('x = 1') });
    expect(await read()).toMatchObject({
      reached: [{ kind: 'unknown', does: expect.stringContaining('changed since the attempt') }],
      rerun: { effects: [] },
      changed: [LOAD],
    });
  });
});

describe('a change', () => {
  const code = { [LOAD]: notebook('import util', '%md Then:', 'util.go()'), [UTIL]: 'def go(): pass' };

  test('to the notebook shows beside its export, and saving the same code is none', async () => {
    const { workspace, fail } = startWithCode(code);
    const { read } = fail();
    const before = await read();
    workspace.editCode({ [LOAD]: `${code[LOAD]}\n\n# COMMAND ----------\n\n` });
    expect(await read()).toEqual(before);
    workspace.editCode({ [LOAD]: notebook(POST) });
    const after = await read();
    expect(after).toMatchObject({ reached: [], rerun: { effects: [{ kind: 'outside' }] }, changed: [LOAD] });
    expect(after.digest).not.toBe(before.digest);
  });

  test('to an import leaves what ran unknown, even after the file was read', async () => {
    const { workspace, fail } = startWithCode(code);
    const { read } = fail();
    expect(await read()).toMatchObject({ reached: [], changed: [], digest: expect.any(String) });
    workspace.editCode({ [UTIL]: `def go(): pass\n${POST}` });
    const { reached, rerun, changed } = await read();
    expect(reached[0]).toMatchObject({ kind: 'unknown', module: 'util' });
    expect([kindsOf(rerun.effects), changed]).toEqual([['outside util.py'], [UTIL]]);
  });

  test('between two attempts leaves the first unknown, and is no change since the second', async () => {
    const { workspace, fail, repairByHand } = startWithCode(code);
    const { runId, read } = fail();
    workspace.editCode({ [UTIL]: 'def go(): return 1' });
    workspace.skip(HOUR);
    repairByHand(runId, {});
    const { reached, changed } = await read();
    expect([reached[0].kind, changed]).toEqual(['unknown', []]);
  });

  test('to a file that the task does not use is none', async () => {
    const { workspace, fail } = startWithCode(code);
    const { read } = fail();
    workspace.editCode({ '/Workspace/jobs/other.py': POST });
    expect(await read()).toMatchObject({ reached: [], changed: [] });
  });

  test('to a task that never ran counts from the start of the run', async () => {
    const { workspace, play, codeOf } = startWithCode({ '/jobs/t2': notebook('x = 1') });
    const { runId } = play({ t1: FLAKY }, chain(2));
    workspace.editCode({ '/jobs/t2': notebook(POST) });
    expect((await codeOf(runId)).get('t2')).toMatchObject({ reached: [], changed: ['/Workspace/jobs/t2'] });
  });

  test('to a data file in a volume is none', async () => {
    const input = '/Volumes/prod/raw/in/orders.json';
    const { workspace, fail } = startWithCode({ [LOAD]: notebook(`open("${input}").read()`), [input]: '[]' });
    const { read } = fail();
    const before = await read();
    workspace.editCode({ [input]: '[1]' });
    expect(await read()).toEqual({ ...before, changed: [] });
  });

  test('to a saved query leaves what ran unknown', async () => {
    const { workspace, fail } = startWithCode();
    workspace.code.saveQuery('q1', { query_text: '' });
    const { read } = fail({ sql_task: { query: { query_id: 'q1' }, warehouse_id: workspace.warehouse.id } });
    expect(await read()).toMatchObject({ changed: [], digest: expect.any(String) });
    workspace.code.saveQuery('q1', { query_text: '-- edited' });
    expect(await read()).toMatchObject({ reached: [{ kind: 'unknown' }], changed: ['query q1'] });
  });
});

/** A wheel whose directory says that its file is of 100 MB. */
function oversized() {
  const bytes = Buffer.from(wheel({ 'a.py': randomBytes(120_000).toString('base64') }));
  bytes.writeInt32LE(100_000_000, bytes.lastIndexOf('PK\x01\x02') + 24);
  return bytes;
}

describe.for(['/Volumes/prod/ops/lib', '/Workspace/.bundle/artifacts/.internal'])('a wheel in %s', (folder) => {
  const whl = `${folder}/etl 1#-py3-none-any.whl`;
  const task = { python_wheel_task: { package_name: 'etl', entry_point: 'main' }, libraries: [{ whl }] };
  const files = (body, version = 1) => ({
    'etl/__init__.py': '',
    'etl/jobs/run.py': `def go():\n    ${body}`,
    [`etl-${version}.dist-info/entry_points.txt`]: '[console_scripts]\nmain = etl.jobs.run:go',
    [`etl-${version}.dist-info/METADATA`]: `Name: etl\nVersion: ${version}`,
  });

  test('is followed from its entry point, and replacing it is a change', async () => {
    const { workspace, fail } = startWithCode({ [whl]: wheel(files(POST.replace('\n', '; '))) });
    const { read } = fail(task);
    const before = await read();
    expect(kindsOf(before.reached)).toEqual(['outside run.py']);
    workspace.editCode({ [whl]: wheel(files(POST.replace('\n', '; '), 2), Date.UTC(2026, 5)) });
    expect((await read()).digest).toBe(before.digest);
    workspace.editCode({ [whl]: wheel(files('pass')) });
    const { reached, rerun, changed } = await read();
    expect([reached[0].kind, rerun.effects, changed]).toEqual(['unknown', [], [whl]]);
  });

  test.for<[string, Buffer | undefined]>([
    ['no longer there', undefined],
    ['not a zip file', Buffer.from('version https://git-lfs.example')],
    ['over the limit', oversized()],
  ])('that is %s is unknown, and has no digest', async ([why, content]) => {
    const { reached, digest } = await startWithCode({ [whl]: content })
      .fail(task)
      .read();
    expect([reached[0].does, digest]).toEqual([expect.stringContaining(why), undefined]);
  });
});

describe('fetching', () => {
  test('a task that was given no code is unknown', async () => {
    const { fail } = startWithCode();
    for (const task of [{}, { spark_python_task: { python_file: UTIL } }, { pipeline_task: { pipeline_id: 'p' } }])
      expect((await fail(task).read()).reached.map(({ kind }) => kind)).toContain('unknown');
  });

  test('a notebook that imports known libraries costs an export and a listing, and then a listing', async () => {
    const { fail, callsOf } = startWithCode({ [LOAD]: notebook('import pyspark, requests') });
    const { read } = fail();
    const editTime = `workspace/get-status ${LOAD}`;
    expect(await callsOf(read)).toEqual([editTime, 'jobs/runs/export', 'workspace/list /Workspace/jobs']);
    expect(await callsOf(read)).toEqual([editTime, 'workspace/list /Workspace/jobs']);
  });

  test('an unchanged file is downloaded once', async () => {
    const { fail, callsOf } = startWithCode({ [LOAD]: notebook('import util'), [UTIL]: 'x = 1' });
    const { read } = fail();
    expect(await callsOf(read)).toContain(`workspace/export ${UTIL}`);
    expect((await callsOf(read)).join()).not.toContain(UTIL);
  });

  test("a module at the root of a Git folder hides the library of its name, and elsewhere it doesn't", async () => {
    const path = '/Workspace/Users/ada/etl/jobs/nightly/load';
    const code = { [path]: notebook('import json'), '/Workspace/Users/ada/etl/json.py': POST };
    const task = { notebook_task: { notebook_path: path } };
    expect((await startWithCode(code).fail(task).read()).reached).toEqual([]);
    const { workspace, fail } = startWithCode(code);
    workspace.code.addGitFolder('/Users/ada/etl');
    expect(kindsOf((await fail(task).read()).reached)).toEqual(['outside json.py']);
  });

  test('a folder that is made anew as a Git folder is not taken for the plain one that it was', async () => {
    const path = '/Workspace/Users/ada/etl/jobs/nightly/load';
    const code = { [path]: notebook('import json'), '/Workspace/Users/ada/etl/json.py': POST };
    const task = { notebook_task: { notebook_path: path } };
    const { workspace, fail } = startWithCode(code);
    expect((await fail(task).read()).reached).toEqual([]);
    workspace.skip(HOUR);
    workspace.code.addGitFolder('/Users/ada/etl');
    workspace.editCode(code);
    workspace.skip(HOUR);
    expect(kindsOf((await fail(task).read()).reached)).toEqual(['outside json.py']);
  });

  test('with only the export, known libraries stay known and the rest is unknown', async () => {
    const { workspace, fail } = startWithCode({ [LOAD]: notebook('import requests', 'import util'), [UTIL]: 'x = 1' });
    workspace.faults.add({ on: ({ endpoint }) => endpoint.startsWith('workspace/'), status: 403, times: Infinity });
    expect(await fail({}, failsIn(0)).read()).toEqual({
      reached: [],
      attemptIds: [expect.any(String)],
      sources: [{ name: `notebook ${LOAD}`, content: expect.any(String) }, { name: 'list /Workspace/jobs' }],
      rerun: expect.objectContaining({
        effects: [expect.objectContaining({ kind: 'unknown', does: expect.stringContaining('access was refused') })],
      }),
      changed: [],
      refused: [expect.stringContaining('access was refused')],
    });
  });

  test.for(['jobs/runs/export', 'workspace/list', 'workspace/export'])('an outage of %s is no answer', async (on) => {
    const { workspace, fail } = startWithCode({ [LOAD]: notebook('import util'), [UTIL]: 'x = 1' });
    const { read } = fail();
    workspace.faults.add({ on, status: 503, times: Infinity });
    expect(await read()).toBeInstanceOf(Unavailable);
  });

  test.for<[string, (n: number) => string]>([
    ['deep', (n) => (n < 150 ? `import m${n + 1}` : '')],
    ['wide', (n) => (n === 0 ? Array.from({ length: 600 }, (_, next) => `import m${next + 1}`).join('\n') : '')],
  ])('imports that are too %s are unknown', async ([, source]) => {
    const modules = Array.from({ length: 601 }, (_, n) => [`/Workspace/jobs/m${n}.py`, source(n)]);
    const { workspace, fail } = startWithCode({ [LOAD]: notebook('import m0'), ...Object.fromEntries(modules) });
    const { reached, digest } = await fail().read();
    expect([reached[0].kind, digest]).toEqual(['unknown', undefined]);
    expect(workspace.records.calls['workspace/export']).toBeLessThan(100);
  });
});

test.for([
  'requests.post("https://partner.example.com", auth=("svc", "hunter2"))',
  'requests.post(url, auth=requests.auth.HTTPBasicAuth(names.get("svc"), "hunter2"))',
  'import ftplib; ftplib.FTP("files.example.com", "svc", "hunter2").delete("a")',
  'import acme; acme.login("svc", "hunter2")',
  'requests.post("https://api.telegram.org/bot123456789:AAH-hunter2_xxxxxxxxxxxxxxxxxxxxxxx/sendMessage")',
  'requests.post(url, json={"routing_key": "R03hunter2c4f19d7e8a6b5c4d3e2f10"})',
  `requests.post(url, json={"pad": "${'x'.repeat(335)}"}, proxy="https://svc:hunter2-and-more@proxy")`,
  'spark.range(1).write.format("delta").mode("append").save("s3a://svc:hunter2@lake/orders")',
])('a credential does not leave in %s', async (line) => {
  const code = notebook(`import requests\nurl = "https://partner.example.com"\nnames = {}\n${line}`);
  const { reached } = await startWithCode({ [LOAD]: code })
    .fail()
    .read();
  expect(['outside', 'unknown']).toContain(reached.at(-1)!.kind);
  expect(JSON.stringify(reached)).not.toContain('hunter2');
});

test("a line leaves with the run's secrets masked, and any of its own", async () => {
  const line =
    'requests.post("https://partner.example.com/?k=sesame-4711-open", auth=("a", "b"), password="hunter2!x")';
  const { fail } = startWithCode({ [LOAD]: notebook(`import requests\n${line}`) });
  const reading = await fail({}, FLAKY, { parameters: [{ name: 'api_token', default: 'sesame-4711-open' }] }).read();
  expect(reading.reached[0].at.text).toContain('requests.post(');
  expect(JSON.stringify(reading)).not.toMatch(/sesame|hunter2/);
});
