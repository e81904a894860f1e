import { expect, test } from 'vitest';
import { verdictOf } from '../support/code.ts';

/** Makes a test of each program: given as rows of code, verdict and options, or listed by the verdict that they should get. */
export const verdictsBy = (read) => (programs, options?) => {
  const rows = Array.isArray(programs)
    ? programs
    : Object.entries(programs).flatMap(([verdict, all]) => (all as string[]).map((code) => [code, verdict]));
  for (const [code, verdict, own = options] of rows)
    test(`${verdict}: ${code}`, () => expect(verdictOf(read(code, own))).toBe(verdict));
};
