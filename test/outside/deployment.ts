// What a deploy would make, in moto: the table, the secrets, the queue, the machine, and the functions' settings.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SFN } from '@aws-sdk/client-sfn';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { vi } from 'vitest';
import { gatewayEvent } from '../../cli/demo/gateway-event.ts';
import { loadBlueprint } from '../../cli/engine/load-blueprint.ts';
import { FOLDER_VARIABLE, POLICY_FILE, SETTINGS_FILE } from '../../functions/lambda/settings.ts';
import { WEBHOOK_ROUTE } from '../../functions/routes.ts';
import { functionFolder } from '../../scripts/build/bundle.ts';
import { OPERATIONS } from '../../shared/api/operations.ts';
import { policySchema } from '../../shared/policy/schema.ts';
import { ACCOUNT, startMoto } from './moto.ts';

const WORKSPACE = 'prod';
const LOGIN = { username: 'tuckpoint', password: 'simulated' };
const stateMachineArn = `arn:aws:states:us-east-1:${ACCOUNT}:stateMachine:tuckpoint`;
export const APPROVER = `arn:aws:iam::${ACCOUNT}:user/on-call`;

async function invoke(name, event) {
  const { handler } = await import(join(functionFolder(name), `${name}.mjs`));
  return handler(event, { functionName: name, getRemainingTimeInMillis: () => 120_000 });
}

/** One for each process, as the handlers read their settings once. */
export async function deployment(simulator, policy) {
  const moto = await startMoto(invoke);
  const folder = mkdtempSync(join(tmpdir(), 'tuckpoint-layer-'));
  const settings = {
    deployment: 'outside',
    stackName: 'Tuckpoint',
    sweepSeconds: 300,
    eventBus: 'default',
    channels: [],
    tableName: 'ledger',
    stateMachineArn,
    noticeQueueUrl: `${moto.url}/${ACCOUNT}/notices`,
    webhookSecretId: 'webhook',
    grantsPath: '/tuckpoint/outside/grants',
    workspaces: [
      { name: WORKSPACE, host: simulator.url, warehouseId: simulator.warehouse.id, credentials: { secretId: 'token' } },
    ],
  };
  writeFileSync(join(folder, SETTINGS_FILE), JSON.stringify(settings));
  writeFileSync(join(folder, POLICY_FILE), JSON.stringify(policySchema.parse(policy)));
  vi.stubEnv(FOLDER_VARIABLE, folder).stubEnv('AWS_ENDPOINT_URL', moto.url);
  const [dynamoDb, secrets, sfn, sqs, ssm] = [DynamoDBClient, SecretsManager, SFN, SQS, SSM].map(
    (Client) => new Client({}),
  );
  const machine = { name: 'tuckpoint', roleArn: `arn:aws:iam::${ACCOUNT}:role/machine` };

  return {
    destinationId: simulator.webhooks.add({
      ...LOGIN,
      async receive({ headers, body }) {
        const event = gatewayEvent(WEBHOOK_ROUTE, { pathParameters: { workspace: WORKSPACE }, headers, body });
        return (await invoke('webhook', event)).statusCode;
      },
    }),

    /** Empties the account and deploys. Only the functions' region and account differ from the blueprint's. */
    async deploy(alter = (definition) => definition) {
      const { definition, table } = loadBlueprint();
      await moto.reset();
      await dynamoDb.send(new CreateTableCommand({ ...table, TableName: settings.tableName }));
      await secrets.createSecret({ Name: 'token', SecretString: simulator.token });
      await secrets.createSecret({ Name: 'webhook', SecretString: JSON.stringify(LOGIN) });
      await sqs.createQueue({ QueueName: 'notices' });
      await ssm.putParameter({ Name: `${settings.grantsPath}/on-call`, Type: 'String', Value: `approve ${APPROVER}` });
      machine.definition = alter(
        JSON.stringify(definition).replaceAll(':local:000000000000:', `:us-east-1:${ACCOUNT}:`),
      );
      await sfn.createStateMachine(machine);
    },

    /** moto answers 500 to a machine's second start. This makes the same machine anew, and keeps the ledger. */
    async renewMachine() {
      await sfn.deleteStateMachine({ stateMachineArn });
      await sfn.createStateMachine(machine);
    },

    async api(route, runId, body) {
      const pathParameters = { workspace: WORKSPACE, runId };
      const event = gatewayEvent(OPERATIONS[route], { pathParameters, body: JSON.stringify(body) });
      event.requestContext.authorizer = { iam: { userArn: APPROVER } };
      const response = await invoke('api', event);
      if (response.statusCode !== 200) throw new Error(`${route} answered ${response.statusCode}: ${response.body}`);
      return JSON.parse(response.body);
    },

    /** moto's own account of the machine's execution, once it has ended. */
    async execution() {
      const ended = async () =>
        (await sfn.listExecutions({ stateMachineArn })).executions.find(({ status }) => status !== 'RUNNING');
      const { executionArn, status } = await vi.waitUntil(ended, { timeout: 120_000, interval: 300 });
      const { events } = await sfn.getExecutionHistory({ executionArn });
      const states = events.flatMap((event) => event.stateEnteredEventDetails?.name ?? []);
      return { status, states, ...events.at(-1).executionFailedEventDetails };
    },

    close() {
      moto.close();
      rmSync(folder, { recursive: true });
    },
  };
}
