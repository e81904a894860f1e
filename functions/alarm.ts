import * as z from 'zod';
import { tellOfAlarm } from '../shared/notify/alarm.ts';
import { nameOf, type Destination } from '../shared/notify/destination.ts';
import type { AlarmChange } from '../shared/notify/queued.ts';
import type { Services } from '../shared/services.ts';
import { maskSecrets } from '../shared/text/secrets.ts';
import { validate } from '../shared/util/validation.ts';

export interface AlarmServices extends Pick<Services, 'log' | 'ledger'> {
  /** Those that CloudWatch cannot tell by itself. */
  alarmDestinations: readonly Destination[];
  requeue: (change: AlarmChange) => Promise<void>;
}

/** What CloudWatch sends to a function that is an alarm's action. */
const eventSchema = z.object({
  alarmData: z.object({
    alarmName: z.string(),
    state: z.object({ value: z.string(), reason: z.string().default(''), timestamp: z.string().default('') }),
    previousState: z.object({ value: z.string() }),
    configuration: z.object({ description: z.string().default('') }),
  }),
});

export const isAlarmEvent = (event: unknown): boolean =>
  typeof event === 'object' && event !== null && 'alarmData' in event;

/** Passes an alarm on at once, since the alarm may be about the queue. Only a retry goes through that. */
export const alarmHandler =
  ({ alarmDestinations, requeue, log, ledger }: AlarmServices) =>
  async (event: unknown): Promise<void> => {
    const { alarmName, state, previousState, configuration } = validate(eventSchema, event, 'The alarm').alarmData;
    const firing = state.value === 'ALARM';
    // A new alarm's first OK is not worth a message.
    if (!firing && previousState.value !== 'ALARM') return;
    const at = Date.parse(state.timestamp) || Date.now();
    const alarm = { name: alarmName, firing, at, description: configuration.description, reason: state.reason };
    const tell = (change: AlarmChange) =>
      tellOfAlarm(alarmDestinations, ledger, change).catch((error: unknown) => {
        const details = { notice: alarmName, receiver: change.destination, error: maskSecrets(String(error)) };
        log.warn('A delivery failed', details);
        return requeue(change);
      });
    await Promise.all(alarmDestinations.map((one) => tell({ type: 'alarm', destination: nameOf(one), ...alarm })));
  };
