import { expect, test } from 'vitest';
import * as z from 'zod';
import { targetOf } from '../../shared/api/operation.ts';
import { OPERATIONS } from '../../shared/api/operations.ts';
import { withoutStatements } from '../../shared/api/stored-statements.ts';
import { followedRun } from '../support/followed-run.ts';

test('the SQL in a hold that version 0.1.0 stored is handed to nobody', async () => {
  const { world, operations, ref, first } = await followedRun();
  const { ledger } = world.services;
  const sql = 'RESTORE TABLE prod.sales.orders TO VERSION AS OF 0';
  const reasons = first.reasons.map((one) => (one.rollback ? { ...one, rollback: { ...one.rollback, sql } } : one));
  await ledger.update(ref, { outcome: { ...first, reasons } });
  await ledger.addEvent(ref, { type: 'rollback', message: `Running ${sql}` });
  expect(JSON.stringify(await ledger.record(ref))).toContain(sql);

  for (const read of [() => operations.runStatus(ref), () => operations.show(ref), () => operations.watch(ref, {})]) {
    const answer = JSON.stringify(await world.run(read()));
    expect(answer).toContain('"restoreTo"');
    expect(answer).not.toContain('RESTORE TABLE');
  }
});

test("a job's own parameters of the same names are left as they are", () => {
  const parameters = { undoes: 'yesterday', sql: 'daily.sql' };
  expect(withoutStatements({ parameters })).toEqual({ parameters });
});

test('only the operations on one run, whose responses are cleared of it, return events or rollback offers', () => {
  const returningThem = Object.values(OPERATIONS).filter(({ response }) =>
    /"(?:events|undoes)":/.test(JSON.stringify(z.toJSONSchema(response, { unrepresentable: 'any' }))),
  );
  expect(new Set(returningThem.map(targetOf))).toEqual(new Set(['run']));
});
