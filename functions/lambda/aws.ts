import { Logger } from '@aws-lambda-powertools/logger';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import type { Context } from 'aws-lambda';
import { Ledger } from '../../shared/ledger/ledger.ts';
import type { Executions, Log, Services } from '../../shared/services.ts';
import { systemClock } from '../../shared/util/clock.ts';
import { ignoring } from '../../shared/util/errors.ts';
import { clientConfig } from './client-config.ts';
import type { StackSettings } from './settings.ts';

const logger = new Logger({ serviceName: 'tuckpoint' });

export const log: Log = {
  info: (message, details = {}) => logger.info(message, details),
  warn: (message, details = {}) => logger.warn(message, details),
};

/** The services that every function has. Nothing here may import the Databricks client: the webhook starts cold often. */
export function ledgerServices(settings: StackSettings): Pick<Services, 'clock' | 'log' | 'ledger'> {
  return {
    clock: systemClock,
    log,
    ledger: new Ledger(new DynamoDBClient(clientConfig()), settings.tableName, systemClock),
  };
}

export const awsServices = (settings: StackSettings): Pick<Services, 'clock' | 'log' | 'ledger' | 'executions'> => ({
  ...ledgerServices(settings),
  executions: stepFunctionsExecutions(new SFNClient(clientConfig()), settings.stateMachineArn),
});

/** Marks each log line with the invocation that wrote it. */
export function logged<Event, Result>(handler: (event: Event, context: Context) => Promise<Result>) {
  return (event: Event, context: Context): Promise<Result> => {
    logger.addContext(context);
    return handler(event, context);
  };
}

export function stepFunctionsExecutions(client: SFNClient, stateMachineArn: string): Executions {
  return {
    async start({ workspace, runId, lease }) {
      const name = `${workspace}-${runId}-${lease}`;
      const input = JSON.stringify({ workspace, runId, lease });
      const start = new StartExecutionCommand({ stateMachineArn, name, input });
      // If it exists, the SDK resent a start whose reply was lost, and that execution has finished since.
      await client.send(start).catch(ignoring('ExecutionAlreadyExists'));
    },
  };
}
