import { expect, test } from 'vitest';
import type { Removal } from './cli/removals.ts';
import { playBacklogWithout, simulate } from './cli/spawn.ts';

// Each has a seed that catches it. A change to the product's calls shifts what a seed does, and may call for another.
test.for<[Removal, string, number]>([
  ['claim-condition', 'one-request', 14],
  ['reflection-wait', 'one-request', 7],
  ['write-check', 'no-duplicates', 12],
  ['repairs', 'progress', 1],
  ['verification', 'verified', 4],
  ['check-afterwards', 'final-tables', 28],
  ['settling-wait', 'no-duplicates', 45],
  ['approved-rollback', 'no-duplicates', 43],
  ['left-notice', 'notices', 18],
  ['effect-kinds', 'no-repeated-effects', 3],
  ['restore', 'owners-settings', 5],
  ['deploy-check', 'edits-kept', 361],
  ['stillness', 'input-first', 102],
  ['cells-reached', 'progress', 94],
])('removing %s breaks %s', { timeout: 120_000 }, ([safeguard, invariant, seed]) => {
  const { status, stdout } = simulate(`--from ${seed} --seeds 1 --without ${safeguard}`);
  const hint = `To find another seed: npm run simulate -- --keep-going --without ${safeguard}`;
  expect(stdout, hint).toContain(`  ${invariant}: `);
  expect(stdout).toContain(`--seeds 1 --trace --without ${safeguard}`);
  expect(status).toBe(1);
});

test.for<[Removal, string]>([
  ['turns', 'still having its turn'],
  ['stop-at-failure', 'gone first and failed'],
])('removing %s breaks oldest-first', { timeout: 120_000 }, ([safeguard, words]) => {
  const { violations } = JSON.parse(playBacklogWithout(safeguard).stdout);
  expect(violations).toEqual([{ invariant: 'oldest-first', message: expect.stringContaining(words) }]);
});
