import { Duration } from 'aws-cdk-lib';
import type { IDestination, IFunction } from 'aws-cdk-lib/aws-lambda';
import { Queue, QueueEncryption, type IQueue, type QueueProps } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { DELIVERY_SECONDS } from '../shared/notify/destination.ts';
import { ANSWER_SECONDS } from '../shared/notify/slack/settings.ts';
import { acknowledge } from './acknowledge.ts';
import type { CheckedProps } from './check-props.ts';
import { allowSending } from './permissions.ts';

/** The function pauses 30 s after the first and doubles that up to 15 minutes, so the last is 45 minutes in. */
const DELIVERY_TRIES = 8;

export class Queues extends Construct {
  readonly notices: IQueue;
  /** Notices that could not be delivered. They can be redriven. */
  readonly undelivered: IQueue;
  /** Sweeps that failed or never began. The next one does their work, so these are only evidence. */
  readonly failedSweeps: IQueue;
  /** Scheduled launches, and cancellations for stopped callers, that failed. */
  readonly failedInvocations: IQueue;
  /** Verified clicks, where there is a Slack app. */
  readonly clicks?: IQueue;

  constructor(scope: Construct, id: string, { encryptionKey: encryptionMasterKey, slackApp }: CheckedProps) {
    super(scope, id);
    const queue = (name: string, props?: QueueProps) =>
      new Queue(this, name, {
        encryption: encryptionMasterKey ? QueueEncryption.KMS : QueueEncryption.SQS_MANAGED,
        encryptionMasterKey,
        enforceSSL: true,
        retentionPeriod: Duration.days(14),
        // The notice of a run of 1,000 tasks can pass 256 KiB.
        maxMessageSizeBytes: 2 ** 20,
        ...props,
      });
    const deadLetters = (name: string) => {
      const created = queue(name);
      acknowledge(created, 'SQS3', 'It is itself a dead-letter queue.');
      return created;
    };
    this.undelivered = queue('Undelivered');
    this.failedSweeps = deadLetters('FailedSweeps');
    this.failedInvocations = deadLetters('FailedInvocations');
    this.notices = queue('Notices', {
      // Lambda advises six time-outs, to leave room for its own retries when throttled.
      visibilityTimeout: Duration.seconds(6 * DELIVERY_SECONDS),
      deadLetterQueue: { queue: this.undelivered, maxReceiveCount: DELIVERY_TRIES },
    });
    this.clicks =
      slackApp &&
      queue('Clicks', {
        visibilityTimeout: Duration.seconds(ANSWER_SECONDS + 60),
        // Only a crash brings a click back. If that keeps on, the alarm on undelivered messages says so.
        deadLetterQueue: { queue: this.undelivered, maxReceiveCount: 3 },
      });
  }
}

/** For an asynchronous invocation that fails. Unlike a function's own dead-letter queue, it keeps the error too. */
export const failuresTo = (queue: IQueue): IDestination => ({
  bind(_scope, { role }: IFunction) {
    allowSending(role!, queue);
    return { destination: queue.queueArn };
  },
});
