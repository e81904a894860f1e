import { GetItemCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { describe, expect, it, vi } from 'vitest';
import { webhookHandler } from '../../functions/webhook.ts';
import { InvalidInput } from '../../shared/util/errors.ts';
import { awsError, mockedAws } from '../support/mocked-aws.ts';

const LOGIN = { username: 'tuckpoint', password: 'pass:wörd' };
const basic = (pair) => `Basic ${Buffer.from(pair).toString('base64')}`;
const event = (fields = {}) =>
  JSON.stringify({
    event_type: 'jobs.on_failure',
    workspace_id: 7,
    run: { run_id: 42 },
    job: { job_id: 1 },
    ...fields,
  });

function setUp(webhookCredentials = async (_fresh) => [LOGIN]) {
  const aws = mockedAws();
  const handler = webhookHandler({ ...aws.services, webhookCredentials });
  const headers = { authorization: basic('tuckpoint:pass:wörd') };
  const post = (request = {}) =>
    handler({ headers, pathParameters: { workspace: 'prod' }, body: event(), isBase64Encoded: false, ...request });
  return { ...aws, post };
}

describe('a failure event', () => {
  it.each([
    ['numbers', { body: event() }, '42'],
    ['strings', { body: event({ workspace_id: '7', run: { run_id: '42' } }) }, '42'],
    ['a task', { body: event({ task: { task_key: 'load' }, run: { run_id: 43, parent_run_id: 42 } }) }, '42'],
    ['19 digits', { body: event().replace('42', '9223372036854775807') }, '9223372036854775807'],
    ['base64', { body: Buffer.from(event()).toString('base64'), isBase64Encoded: true }, '42'],
    ['a byte order mark', { body: `\uFEFF${event()}` }, '42'],
  ])('with %s starts an execution under the lease that it wrote', async (_, request, runId) => {
    const { post, started, written } = setUp();
    expect((await post(request)).statusCode).toBe(202);
    const [{ ':new_lease': lease }] = written(UpdateItemCommand);
    expect(started().map(({ input }) => JSON.parse(input))).toEqual([{ workspace: 'prod', runId, lease }]);
    expect(started()[0].name).toMatch(/^[\w-]{1,80}$/);
  });

  it('is not dropped when it equals an earlier one', async () => {
    const { post, started } = setUp();
    await post();
    await post();
    expect(new Set(started().map(({ name }) => name)).size).toBe(2);
  });

  it('is accepted when a resent start meets ExecutionAlreadyExists', async () => {
    const { post, sfn } = setUp();
    sfn.rejects(awsError('ExecutionAlreadyExists'));
    expect((await post()).statusCode).toBe(202);
  });

  it.each(['ThrottlingException', 'ExecutionLimitExceeded', 'StateMachineDoesNotExist'])(
    'gets 503 on %s, and leaves a lease for the sweep to find',
    async (name) => {
      const { post, sfn, written } = setUp();
      sfn.rejects(awsError(name));
      expect((await post()).statusCode).toBe(503);
      expect(written(UpdateItemCommand)).toMatchObject([{ ':new_queue': 'following#prod' }]);
    },
  );

  it.each(['ProvisionedThroughputExceededException', 'InternalServerError'])('gets 503 on %s', async (name) => {
    const { post, dynamoDb, started } = setUp();
    dynamoDb.on(UpdateItemCommand).rejects(awsError(name));
    expect(await post()).toMatchObject({ statusCode: 503, body: expect.stringContaining('NotRecorded') });
    expect(started()).toEqual([]);
  });
});

describe('another event', () => {
  const settled = (kind) => ({ outcome: { kind, reasons: [], at: 1, failure: 'original', id: 'x' } });
  it.each([
    ['jobs.on_success', undefined, 200],
    ['jobs.on_success', { queue: 'following#prod' }, 202],
    ['jobs.on_success', settled('unknown'), 202],
    ['jobs.on_success', settled('succeeded'), 200],
    ['jobs.on_start', { queue: 'held#prod' }, 202],
    ['jobs.on_start', { queue: 'following#prod' }, 200],
    ['jobs.on_something_new', { queue: 'following#prod' }, 200],
  ])('%s, where the record is %j, gets %i', async (event_type, record, statusCode) => {
    const { post, hasRecord, started } = setUp();
    if (record) hasRecord('42', record);
    expect((await post({ body: event({ event_type }) })).statusCode).toBe(statusCode);
    expect(started()).toHaveLength(statusCode === 202 ? 1 : 0);
  });

  it.each([
    [{}, 1],
    [{ task: { task_key: 'load' } }, 0],
    [{ run: { run_id: 43, parent_run_id: 42 } }, 0],
    [{ event_type: 'jobs.on_start' }, 0],
  ])("is noted for the sweep only if it is a whole run's success: %j", async (fields, writes) => {
    const { post, dynamoDb } = setUp();
    expect((await post({ body: event({ event_type: 'jobs.on_success', ...fields }) })).statusCode).toBe(200);
    expect(dynamoDb.commandCalls(UpdateItemCommand)).toHaveLength(writes);
  });

  it('gets 503 if the record cannot be read', async () => {
    const { post, dynamoDb } = setUp();
    dynamoDb.on(GetItemCommand).rejects(awsError('ThrottlingException'));
    expect((await post({ body: event({ event_type: 'jobs.on_success' }) })).statusCode).toBe(503);
  });
});

describe('a request that is refused', () => {
  it.each([
    ['no credentials', { headers: {} }, 401, 'password'],
    ['a wrong password', { headers: { authorization: basic('tuckpoint:pass') } }, 401, 'password'],
    ['a wrong user', { headers: { authorization: basic('other:pass:wörd') } }, 401, 'password'],
    ['another scheme', { headers: { authorization: 'Bearer abc' } }, 401, 'password'],
    ['an unknown workspace', { pathParameters: { workspace: 'dev' } }, 404, 'workspace'],
    ["another workspace's event", { body: event({ workspace_id: 8 }) }, 404, 'workspace 8'],
    ['no body', { body: undefined }, 400, 'event_type'],
    ['broken JSON', { body: '{"run":' }, 400, 'not valid JSON'],
    ['a bad id', { body: event({ run: { run_id: 'abc' } }) }, 400, 'run_id'],
    ['an oversized body', { body: event({ padding: 'x'.repeat(70_000) }) }, 413, '64 KiB'],
  ])('for %s is told why, and touches nothing', async (_, request, statusCode, cause) => {
    const { post, dynamoDb, sfn } = setUp();
    expect(await post(request)).toMatchObject({ statusCode, body: expect.stringContaining(cause) });
    expect([...dynamoDb.calls(), ...sfn.calls()]).toEqual([]);
  });
});

describe('the secret', () => {
  it('is loaded afresh only on a mismatch, in case it was rotated', async () => {
    const load = vi.fn(async (fresh) => [{ username: 'tuckpoint', password: fresh ? 'new' : LOGIN.password }]);
    const { post } = setUp(load);
    await post();
    expect((await post({ headers: { authorization: basic('tuckpoint:new') } })).statusCode).toBe(202);
    expect(load.mock.calls.flat()).toEqual([false, false, true]);
  });

  it.each([awsError('ThrottlingException'), new InvalidInput('The secret is not JSON.')])(
    "that cannot be loaded is our fault, not the sender's: %s",
    async (error) => {
      const { statusCode, body } = await setUp(() => Promise.reject(error)).post();
      expect(statusCode).toBe(503);
      expect(body).not.toContain(error.message);
    },
  );
});
