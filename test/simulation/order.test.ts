import { expect, test } from 'vitest';
import { playFailingBacklog } from './backlog-scene.ts';

test('a run that is approved behind one that fails again is not repaired', async () => {
  expect(await playFailingBacklog()).toEqual({ violations: [], repairs: [1, 0] });
});
