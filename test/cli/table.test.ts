import { expect, test } from 'vitest';
import { table } from '../../cli/output/table.ts';

test('long names are cut, but never to the same text', () => {
  const [north, south] = ['north', 'south'].map((region) => `[prod] customer-orders-${region}`);
  const other = 'a name that nothing else is like';
  const rows = [north, south, other, other].map((name) => [name, 1]);
  expect(table(['Job', 'Runs'], rows, 20).slice(1)).toEqual([
    '  [prod] customer-orders-north     1',
    '  [prod] customer-orders-south     1',
    '  a name that nothing…             1',
    '  a name that nothing…             1',
  ]);
});
