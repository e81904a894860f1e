import type { SQSBatchResponse, SQSRecord } from 'aws-lambda';
import * as z from 'zod';
import { sendWeeklyReport } from '../shared/report/weekly.ts';
import { tellOfAlarm } from '../shared/notify/alarm.ts';
import { deliver, type DeliveryServices } from '../shared/notify/deliver.ts';
import { NotDelivered } from '../shared/notify/destination.ts';
import { fromQueueBody } from '../shared/notify/queued.ts';
import { SECOND } from '../shared/util/clock.ts';
import { backoff } from '../shared/util/retry.ts';
import { validate } from '../shared/util/validation.ts';

const pauseSeconds = backoff(30, 900);
/** The longest `Retry-After` that is obeyed. */
const LONGEST_ASKED_SECONDS = 3600;

export interface NotifyServices extends DeliveryServices {
  /** Has the queue offer a message again after this long. */
  postpone: (receiptHandle: string, seconds: number) => Promise<void>;
}

const recordSchema = z.object({
  messageId: z.string(),
  receiptHandle: z.string(),
  body: z.string(),
  attributes: z.object({ ApproximateReceiveCount: z.coerce.number() }),
} satisfies Partial<Record<keyof SQSRecord, z.ZodType>>);

/** Delivers a batch of notices, and names those that have to come back. */
export const notifyHandler =
  (services: NotifyServices) =>
  async (event: unknown): Promise<SQSBatchResponse> => {
    const { Records } = validate(z.object({ Records: z.array(recordSchema) }), event, "The queue's event");
    const failed = await Promise.all(Records.map(async (record) => ((await handle(services, record)) ? [] : [record])));
    return { batchItemFailures: failed.flat().map(({ messageId }) => ({ itemIdentifier: messageId })) };
  };

async function handle(services: NotifyServices, record: z.infer<typeof recordSchema>): Promise<boolean> {
  const { messageId, receiptHandle, body, attributes } = record;
  try {
    const queued = fromQueueBody(body);
    if (queued.type === 'alarm') await tellOfAlarm(services.destinations, services.ledger, queued);
    else if (queued.type === 'report') await sendWeeklyReport(services, queued);
    else await deliver(services, queued);
    return true;
  } catch (error) {
    const asked = Math.ceil(((error instanceof NotDelivered && error.retryAfterMs) || 0) / SECOND);
    const seconds = Math.max(pauseSeconds(attributes.ApproximateReceiveCount), Math.min(asked, LONGEST_ASKED_SECONDS));
    services.log.warn('A notice will be tried again', { messageId, seconds, error: String(error) });
    // If this fails too, the message comes back after the queue's own time-out.
    await services.postpone(receiptHandle, seconds).catch(() => {});
    return false;
  }
}
