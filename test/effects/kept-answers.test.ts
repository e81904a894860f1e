import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByTarget } from '../../shared/effects/by-target.ts';
import { hole } from '../../shared/effects/holes.ts';
import { mayOverlap, table, type Target } from '../../shared/effects/targets.ts';
import { path } from '../../shared/effects/uris.ts';
import { readCells, verdictOf } from '../support/code.ts';

const UNKNOWN = hole();
const TARGETS = [
  ...['a.b.c', 'a.b.d', 'b.c', 'c', `a.b.${UNKNOWN}`, `${UNKNOWN}.c`, UNKNOWN].map((name) => table([name])),
  ...['/a', '/a/b', '/b', `/a/${UNKNOWN}`, UNKNOWN].map((name) => path(name)),
];

test('a target is held against all that was added, whenever it was last asked about', async () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.constantFrom(...TARGETS)), { maxLength: 60, size: 'max' });
  await fc.assert(
    fc.property(steps, (all) => {
      const kept = new ByTarget<{ target: Target; step: number }>();
      for (const [step, [adds, target]] of all.entries())
        if (adds) kept.add({ target, step });
        else expect(kept.overlapping(target)).toEqual(kept.all.filter((one) => mayOverlap(one.target, target)));
    }),
  );
});

test('an expression with a parameter is read with the value of each run', () => {
  const cells = [
    `spark.sql("DELETE FROM t WHERE day = '2026-01-01'")`,
    'spark.table("s").where("day = :day").write.mode("append").saveAsTable("t")',
  ];
  const verdicts = ['2026-01-01', '2026-01-02'].map((day) => verdictOf(readCells(cells, { parameters: { day } })));
  expect(verdicts).toEqual(['repeatable', 'delta-write main.default.t']);
});
