import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { readPolicyFile } from '../../shared/policy/file.ts';
import { DEFAULT_SETTINGS, resolvePolicy } from '../../shared/policy/resolve.ts';
import { policySchema, settingsSchema } from '../../shared/policy/schema.ts';

const folder = mkdtempSync(join(tmpdir(), 'tuckpoint-policy-'));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content) {
  const path = join(folder, 'policy.yaml');
  writeFileSync(path, content);
  return readPolicyFile(path);
}

const JOB = { id: '123', name: 'sales [eu]/nightly', tags: { team: 'sales', tier: '1' } };
const resolve = (policy, tags = {}, named = false) =>
  resolvePolicy(policySchema.parse(policy), { ...JOB, tags: { ...JOB.tags, ...tags } }, { workspace: 'prod', named });
const entry = (settings = {}) => ({ jobs: [{ match: { id: 123 }, ...settings }] });

describe('a policy file', () => {
  const text = 'defaults:\n  maxRepairs: 1\njobs:\n  - match: { name: café-* }\n    mode: off\n';
  const policy = { defaults: { maxRepairs: 1 }, jobs: [{ match: { name: 'café-*' }, mode: 'off' }] };

  test.each([
    ['plain', text],
    ['with a byte order mark and CRLF', `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['with CR alone', text.replaceAll('\n', '\r')],
    ['in UTF-16', Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['with comments, a marker and trailing space', `---\n# ours\n${text.replaceAll('\n', '  \n')}`],
    ['with a number in quotes', text.replace('1', '"1"')],
    ['as JSON with tabs', JSON.stringify(policy, null, '\t')],
  ])('reads the same %s', (_, content) => expect(read(content)).toEqual(policy));

  test('keeps a long id exact, and takes anchors and empty sections', () => {
    const { jobs } = read(
      'defaults:\njobs:\n  - &a { match: { id: 9223372036854775001 }, mode: ask }\n  - { <<: *a, mode: off }',
    );
    expect(jobs.map(({ match, mode }) => `${match.id} ${mode}`)).toEqual([
      '9223372036854775001 ask',
      '9223372036854775001 off',
    ]);
    expect(read('# nothing yet')).toEqual({});
  });

  const writes = (declaration) => JSON.stringify(entry({ tasks: { load: { writes: [declaration] } } }));
  test.each([
    ['defaults:\n  anyDay: true\n  maxRepair: 1', /policy.yaml:3: .*maxRepair/],
    ['defaults:\n  maxRepairs: -1', /:2: defaults.maxRepairs/],
    ['defaults:\n  anyDay: maybe', /:2: defaults.anyDay.*boolean/],
    ['defaults:\n\tmode: ask', /:2: Tabs/],
    ['\n', /is empty/],
    ['jobs:\n  - match: { name: "" }', /match.name/],
    ['defaults: {}\ndefaults: {}', /:2: .*unique/],
    ['jobs:\n  - match: {}', /expected an id, name, tag or workspace/],
    ['jobs:\n  - match: { name: “sales” }', /typographic quotes/],
    [Buffer.from(text, 'latin1'), /save the file as UTF-8/],
    [JSON.stringify(entry({ tasks: { load: { rollback: true } } })), /rollback.*needs `writes`/],
    [writes('orders'), /catalog.schema.table/],
    [writes('a.b.c; DROP TABLE d'), /catalog.schema.table/],
    [writes({ table: 'a.b.*', unique: ['id'] }), /need one table/],
    [writes({ table: 'a.b.c', repeatable: ['upsert'] }), /repeatable/],
    [writes({ table: 'a.b.c', window: 'day = current_date()' }), /must name a parameter/],
    [writes({ table: 'a.b.c', window: 'day = :day) OR (true' }), /parentheses/],
    [writes({ table: 'a.b.c', window: 'day = :day; DROP TABLE d' }), /one predicate/],
  ])('is refused with its place and cause: %s', (content, message) => expect(() => read(content)).toThrow(message));

  test('that is missing is named', () => {
    expect(() => readPolicyFile(join(folder, 'absent.yaml'))).toThrow(/Cannot read .*absent.yaml/);
  });

  test('spells each table one way, and parses again to itself', () => {
    const parsed = read(writes(' PROD.`Sales`.my-Orders'));
    expect(parsed.jobs[0].tasks.load.writes).toEqual([{ table: 'prod.sales.`my-orders`' }]);
    expect(policySchema.parse(JSON.parse(JSON.stringify(parsed)))).toEqual(parsed);
  });
});

describe('matching', () => {
  test.each([
    [{ id: 123 }, true],
    [{ id: '123', workspace: 'prod' }, true],
    [{ id: 123, workspace: 'test' }, false],
    [{ name: 'sales [eu]/nightly' }, true],
    [{ name: 'sales [e?]*' }, true],
    [{ name: 'sales' }, false],
    [{ tag: { team: 'sales', tier: 1 } }, true],
    [{ tag: { team: 'sales', tier: 2 } }, false],
  ])('%j: %s', (match, matches) => expect(resolve({ jobs: [{ match }] }).mode).toBe(matches ? 'auto' : 'off'));

  test('a name matches however its accents are encoded', () => {
    const policy = policySchema.parse({ jobs: [{ match: { name: 'café'.normalize('NFD') } }] });
    expect(resolvePolicy(policy, { ...JOB, name: 'café' }, { workspace: 'prod' }).mode).toBe('auto');
  });

  test("the first entry wins, over the policy's defaults, over ours", () => {
    const jobs = [
      { match: { id: 123 }, maxRepairs: 5 },
      { match: { name: '*' }, anyDay: true },
    ];
    const settings = resolve({ defaults: { maxRepairs: 1, holdHours: 2 }, jobs });
    expect(settings).toMatchObject({ maxRepairs: 5, holdHours: 2, anyDay: false, reflectionSeconds: 300 });
  });

  const MATCHES = [{ id: 123 }, { name: JOB.name }, { name: 'sales*' }, { tag: { team: 'sales' } }];
  test.each(MATCHES.keys().toArray())('the first wins however it matches, past those that nearly do: %i', (first) => {
    const nearly = MATCHES.map((match) => ({ match: { ...match, workspace: 'test' }, maxRepairs: 9 }));
    const matches = [...MATCHES.slice(first), ...MATCHES.slice(0, first)];
    const jobs = [...nearly, ...matches.map((match, place) => ({ match, maxRepairs: place + 3 }))];
    expect(resolve({ jobs }).maxRepairs).toBe(3);
  });

  test('an exact task key wins, then the glob that spells out most', () => {
    const tasks = { '*': { idempotent: true }, 'load_*': { writes: [] }, load_orders: { idempotent: false } };
    const { declarationOf } = resolve(entry({ tasks }));
    expect(['report', 'load_stock', 'load_orders'].map(declarationOf)).toEqual(Object.values(tasks));
  });
});

describe('modes and tags', () => {
  test.each([
    ['nothing opts it in', {}, undefined, false, 'off'],
    ['it is named', {}, undefined, true, 'auto'],
    ['it is named, under cautious defaults', { defaults: { mode: 'observe' } }, undefined, true, 'observe'],
    ['it is named, and the policy has it off', entry({ mode: 'off' }), undefined, true, 'off'],
    ['it is tagged', {}, ' Ask ', false, 'ask'],
    ['its tag is misspelt', {}, 'atuo', true, 'off'],
    ['tags are forbidden', { allowTags: false }, 'auto', false, 'off'],
    ['its entry speaks too', entry({ mode: 'observe' }), 'auto', false, 'observe'],
    ['its entry is silent', entry(), 'ask', false, 'ask'],
    ['its tag is bolder than the defaults', { defaults: { mode: 'observe' } }, 'auto', false, 'observe'],
    ['its tag is more cautious than the defaults', { defaults: { mode: 'auto' } }, 'ask', false, 'ask'],
  ])('when %s', (_, policy, tag, named, mode) => {
    expect(resolve(policy, tag && { tuckpoint: tag }, named).mode).toBe(mode);
  });

  test('the idempotent tag speaks only where the policy is silent and allows it', () => {
    const tags = { 'tuckpoint-idempotent': 'true' };
    const { declarationOf } = resolve(entry({ tasks: { load: { writes: ['a.b.c'] } } }), tags);
    expect(declarationOf('load').idempotent).toBeUndefined();
    expect(declarationOf('report').idempotent).toBe(true);
    expect(resolve({ allowTags: false }, tags).declarationOf('report')).toEqual({});
  });
});

describe('the documentation', () => {
  const page = (name) => readFileSync(new URL(`../../${name}`, import.meta.url), 'utf8');

  test.each(['docs/policy.md', 'docs/code.md'])('has only valid examples in %s', (name) => {
    const examples = [...page(name).matchAll(/```yaml\n(.*?)```/gs)];
    expect(examples.length).toBeGreaterThan(0);
    for (const [, example] of examples) expect(read(example).jobs).not.toHaveLength(0);
  });

  test('has a valid example file', () => expect(read(page('examples/policy.yaml')).jobs).not.toHaveLength(0));

  test.each(Object.keys(settingsSchema.shape))('gives the default of %s', (key) => {
    const fallback = key in DEFAULT_SETTINGS ? `\`${DEFAULT_SETTINGS[key]}\`` : 'adapts';
    expect(page('docs/policy.md')).toMatch(new RegExp(`\\| \`${key}\` +\\| ${fallback} +\\|`));
  });
});
