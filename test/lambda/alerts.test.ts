import { GetItemCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, onTestFinished, test } from 'vitest';
import { TABLE_NAME } from '../../cli/engine/ledger/client.ts';
import { deployedServices } from '../../functions/lambda/services.ts';
import { Ledger } from '../../shared/ledger/ledger.ts';
import { BUG } from '../support/fixtures/errors.ts';
import { build, permissionsOf, secretNamed, statementsOf } from '../support/cdk-stacks.ts';
import { isAllowed } from '../support/iam-conditions.ts';
import { deploy } from '../support/lambda-layer.ts';
import { alarmEvent } from '../support/notices.ts';
import { onCall, startOnCallWorld } from '../support/on-call.ts';

test('notify is granted what alerts need, and cannot change a run or a brake', async () => {
  const { synth } = build((stack) => ({
    channels: {
      default: {
        pagerDutySecret: secretNamed(stack, 'pagerduty').secret,
        teamsSecret: secretNamed(stack, 'teams').secret,
      },
    },
  }));
  const template = synth();
  const secretsOf = (role) =>
    permissionsOf(template, `Repairs${role}Role`).filter((line) => /pagerduty|teams/.test(line));
  expect(['Notify', 'Api', 'Inspect'].map((role) => secretsOf(role).length)).toEqual([2, 0, 0]);

  const world = await startOnCallWorld();
  const commands = [];
  const client = { send: (command) => commands.push(command) && world.dynamoDb.send(command) };
  const ledger = new Ledger(client, TABLE_NAME, world.clock);
  const { receive, alarm, pager } = await onCall({ ...world.services, ledger });
  const runId = world.start(BUG);
  await world.settled(runId);
  await receive(world.queue.splice(0));
  await world.operations.reject(world.ref(runId), {});
  const outage = {
    type: 'outage',
    id: 'o',
    at: 0,
    workspace: 'prod',
    state: 'began',
    cause: 'c',
    runs: 1,
    example: '',
  };
  await receive([...world.queue, outage]);
  await alarm(alarmEvent('OK', 'ALARM'));
  expect(pager.alerts.map(({ resolved }) => resolved)).toEqual([true, undefined]);

  const statements = statementsOf(template, 'RepairsNotifyRole');
  expect(commands.filter((command) => !isAllowed(statements, command))).toEqual([]);
  const allows = (Command, pk) => isAllowed(statements, new Command({ Key: { pk: { S: pk }, sk: { S: 'any' } } }));
  expect([
    allows(UpdateItemCommand, 'run#prod#1'),
    allows(UpdateItemCommand, 'limits#prod'),
    allows(GetItemCommand, 'job#prod#1'),
  ]).toEqual([false, false, false]);
});

test('with no alerts too, notify may read whether a run is held', () => {
  const statements = statementsOf(build().synth(), 'RepairsNotifyRole');
  const allows = (Command) =>
    isAllowed(statements, new Command({ Key: { pk: { S: 'run#prod#1' }, sk: { S: 'any' } } }));
  expect([allows(GetItemCommand), allows(UpdateItemCommand)]).toEqual([true, false]);
});

test('a refresh is queued only where a channel shows alerts', async () => {
  const sqs = mockClient(SQSClient);
  onTestFinished(() => sqs.restore());
  const workspaces = [{ name: 'prod', host: 'http://127.0.0.1:9', credentials: { secretId: 'reader' } }];
  deploy(workspaces);
  expect(deployedServices().alerts).toBeUndefined();
  deploy(workspaces, { channels: [{ name: 'default', pagerDutySecretId: 'key', showsAlerts: true }] });
  await deployedServices().alerts.refresh({ workspace: 'prod', runId: '7' });
  expect(JSON.parse(sqs.call(0).args[0].input.MessageBody)).toMatchObject({ type: 'refresh', runId: '7' });
});
