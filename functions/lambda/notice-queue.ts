import { ChangeMessageVisibilityCommand, SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { toQueueBody, type AlarmChange, type Queued } from '../../shared/notify/queued.ts';
import { clientConfig } from './client-config.ts';

// The client is never steered by the queue's URL: its region is the function's own.
const client = new SQSClient({ ...clientConfig(), useQueueUrlAsEndpoint: false });

export async function sendMessage(QueueUrl: string, MessageBody: string, DelaySeconds?: number): Promise<void> {
  await client.send(new SendMessageCommand({ QueueUrl, MessageBody, DelaySeconds }));
}

export const enqueue = (queueUrl: string, queued: Queued | AlarmChange, delaySeconds?: number): Promise<void> =>
  sendMessage(queueUrl, toQueueBody(queued), delaySeconds);

export async function postpone(QueueUrl: string, ReceiptHandle: string, VisibilityTimeout: number): Promise<void> {
  await client.send(new ChangeMessageVisibilityCommand({ QueueUrl, ReceiptHandle, VisibilityTimeout }));
}
