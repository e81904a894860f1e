import * as z from 'zod';
import type { Table } from '../../ledger/table.ts';
import type { Trigger, Pager } from './pager.ts';

// A group is the holds that share one alert of a pager. It is resolved when the last has left, and its key is never used
// again: a hold that comes later starts the next round. Each step is one conditional write that can be repeated, so forty
// deliveries at once need no lock. The caller never has one member join and leave at the same time.

// pk               sk
// alert#<group>    round#<number>

const members = z.set(z.string()).default(new Set());
const roundSchema = z.object({
  sk: z.string(),
  joined: members,
  left: members,
  triggered: z.boolean().optional(),
  resolved: z.boolean().optional(),
});

/** Keeps a round's item small. */
const MOST_MEMBERS = 1000;
/** Each of so many gets a line in the alert's log. Thousands would only run into the pager's rate limit. */
const MOST_LOGGED = 50;

const ROUND = 'round#';
const keyOf = (group: string, sk: string) => ({ pk: `alert#${group}`, sk });
const dedupKeyOf = (group: string, sk: string) => `tuckpoint-${group}-${sk.slice(ROUND.length)}`;

export async function join(table: Table, pager: Pager, group: string, member: string, trigger: Trigger): Promise<void> {
  // What turns a member away from a round never changes back, so every try ends in the same one.
  const admits = {
    text:
      'attribute_not_exists(#closed) AND NOT contains(#left, :member) AND ' +
      '(attribute_not_exists(#joined) OR contains(#joined, :member) OR size(#joined) < :most)',
    values: { member, most: MOST_MEMBERS },
  };
  for (let number = 1; ; number += 1) {
    const key = keyOf(group, ROUND + number);
    const item = await table.add(key, 'joined', new Set([member]), admits);
    if (!item) continue;
    const { joined, triggered } = roundSchema.parse(item);
    if (!triggered || joined.size <= MOST_LOGGED) await pager.trigger(dedupKeyOf(group, key.sk), trigger);
    if (!triggered) await table.update(key, { triggered: true });
    return;
  }
}

export async function leave(table: Table, pager: Pager, group: string, member: string): Promise<void> {
  const rounds = await table.list(keyOf(group, ROUND).pk, ROUND, roundSchema);
  for (const { sk } of rounds.filter(({ joined, resolved }) => joined.has(member) && !resolved)) {
    const key = keyOf(group, sk);
    const { joined, left } = roundSchema.parse(await table.add(key, 'left', new Set([member])));
    const nobodyJoined = { text: 'size(#joined) = :size', values: { size: joined.size } };
    if (left.size < joined.size || !(await table.update(key, { closed: true }, nobodyJoined))) continue;
    await pager.resolve(dedupKeyOf(group, sk));
    await table.update(key, { resolved: true });
  }
}
