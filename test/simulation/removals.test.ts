import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { REMOVALS } from './cli/removals.ts';

// `npm run test:removals` is not part of this suite, so a change that moves a safeguard is caught here.
test('the text of each safeguard that can be removed is in its file, once', () => {
  const misplaced = Object.entries(REMOVALS).filter(
    ([, { file, text }]) => readFileSync(file, 'utf8').split(text).length !== 2,
  );
  expect(misplaced).toEqual([]);
});
