import { clientConfig } from '../../../functions/lambda/client-config.ts';
import type { Notice } from '../../../shared/model/notice.ts';
import { DEFAULT_CHANNEL, type Destination } from '../../../shared/notify/destination.ts';
import type { BusEvent } from '../../../shared/notify/adapters/eventbridge.ts';
import { toQueueBody, type Queued } from '../../../shared/notify/queued.ts';
import { SECOND } from '../../../shared/util/clock.ts';
import { delay, type LayerContext, type Sandbox } from './context.ts';
import type { Lambda } from './lambda.ts';
import { carry, never } from './network.ts';

/** Stands in for the queue of notices, one topic and the event bus. They count what they take. Only publishing can fail. */
export function messagingOf(context: LayerContext, sandbox: Sandbox, notifier: Lambda | undefined) {
  const used = context.usage.messaging;

  async function call(effect: () => unknown): Promise<void> {
    if (sandbox.dead) return never();
    effect();
    await delay(context, context.latency.messagingMs);
    if (sandbox.dead) return never();
  }

  function enqueue(queued: Queued, delaySeconds = 0): void {
    used.queueRequests += 3;
    if (queued.type !== 'overflow' && queued.type !== 'refresh') context.events.emit('notice', queued);
    if (!notifier) return;
    const attributes = { ApproximateReceiveCount: 1 };
    const Records = [{ messageId: 'simulated', receiptHandle: 'simulated', body: toQueueBody(queued), attributes }];
    setTimeout(() => void notifier.invoke('notify', { Records }), delaySeconds * SECOND);
  }

  async function publish(notice: Notice): Promise<void> {
    const { status } = await carry(context, sandbox, {
      call: { service: 'sqs', operation: 'SendMessage', body: toQueueBody(notice), mayBeStale: false },
      roundTripMs: context.latency.messagingMs,
      timeoutMs: clientConfig().requestHandler.requestTimeout,
      async perform() {
        enqueue(notice);
        return { status: 200 };
      },
      refusal: (why) => ({ status: why === 'error' ? 500 : 400 }),
    });
    if (status !== 200) throw new Error(`The queue answered ${status}`);
  }

  const topic: Destination = { channel: DEFAULT_CHANNEL, kind: 'sns', send: () => call(() => used.topicMessages++) };
  return {
    notices: { publish },
    stackName: 'Tuckpoint',
    destinations: [topic],
    bus: (events: readonly BusEvent[]) => call(() => (used.events += events.length)).then(() => []),
    remind: (overflow: Queued, seconds: number) => call(() => enqueue(overflow, seconds)),
    postpone: () => call(() => used.queueRequests++),
    measure: () => undefined,
  };
}
