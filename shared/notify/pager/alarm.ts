import type { Table } from '../../ledger/table.ts';
import { digest } from '../../util/digest.ts';
import type { Message } from '../message.ts';
import { alarmChangeSchema, type AlarmChange } from '../queued.ts';
import type { Pager } from './pager.ts';

// pk                      sk
// alert#<alarm digest>    to#<destination>     its latest change

/**
 * Makes the pager show an alarm's latest change, which need not be this one. With no ledger, which may be the very thing
 * that is broken, it shows this one, and fails so that a later try can put that right.
 */
export async function showAlarmOnPager(
  table: Table,
  pager: Pager,
  change: AlarmChange,
  messageOf: (change: AlarmChange) => Message,
): Promise<void> {
  const { name, destination, at = 0 } = change;
  const dedupKey = `tuckpoint-alarm-${digest(name)}`;
  // While tuckpoint is broken, no job's failure pages, however urgent.
  const show = (one: AlarmChange) =>
    one.firing
      ? pager.trigger(dedupKey, { message: messageOf(one), urgency: 'high', source: 'CloudWatch' })
      : pager.resolve(dedupKey);

  const key = { pk: `alert#${digest({ alarm: name })}`, sk: `to#${destination}` };
  const readLatest = async () => (await table.get(key, alarmChangeSchema)) ?? change;
  let latest;
  try {
    await table.put(key, { ...change, at }, { text: 'attribute_not_exists(#at) OR #at <= :at', values: { at } });
    latest = await readLatest();
  } catch (error) {
    await show(change);
    throw error;
  }
  // A rival's newer change may have reached the pager first, so whoever sends last has to check.
  for (let shown; shown?.at !== latest.at || shown?.firing !== latest.firing; latest = await readLatest())
    await show((shown = latest));
}
