import type { Ledger } from '../ledger/ledger.ts';
import { plainText } from '../text/plain.ts';
import { nameOf, type Destination } from './destination.ts';
import { inertLine, type Message } from './message.ts';
import { showAlarmOnPager } from './pager/alarm.ts';
import type { AlarmChange } from './queued.ts';

const alarmMessage = ({ name, firing, description, reason }: AlarmChange): Message => ({
  title: `${firing ? 'Alarm' : 'Alarm cleared'}: ${inertLine(name, 120)}`,
  evidence: [plainText(description), inertLine(reason, 1000)].filter(Boolean),
  actions: [],
});

/** It takes no receipt and is never folded: the ledger may be the very thing that is broken. */
export async function tellOfAlarm(
  destinations: readonly Destination[],
  ledger: Ledger,
  change: AlarmChange,
): Promise<void> {
  // A deployment may have removed the destination since.
  const to = destinations.find((one) => nameOf(one) === change.destination);
  await (to?.pager ? showAlarmOnPager(ledger.table, to.pager, change, alarmMessage) : to?.send(alarmMessage(change)));
}
