import type { Databricks } from '../../databricks/api.ts';
import { Warehouse } from '../../databricks/warehouse.ts';
import { isReady, isStill, type InputWatch, type Look } from '../../model/input.ts';
import { lookDueAt } from '../../model/look-times.ts';
import { SECOND, type Clock } from '../../util/clock.ts';
import { ReadFailed, Unavailable } from '../../util/errors.ts';
import { readEach } from '../reader.ts';
import { lookOf, readSight } from './look.ts';

const CONCURRENCY = 4;

/** A sweep has other runs to see to. What is left is taken up by the next look. */
const SUBMIT_FOR_MS = 15 * SECOND;

const lastingFlawOf = (look: Look) => (isStill(look) ? look.found!.flaw : undefined);

/**
 * Looks for the inputs alone, which costs a call each where a decision costs many. `hasNews` says that a decision
 * would now differ: all are ready, or one has gone again, has come to rest unfit to read, or may no longer be looked for.
 */
export async function lookAgain({ storage, sql }: Databricks, clock: Clock, watch: InputWatch) {
  const now = clock.now();
  const warehouse = new Warehouse(sql, clock, watch.submitted, { submitUntil: now + SUBMIT_FOR_MS });
  // The decision looks once more at those that are ready.
  const isDue = (look: Look) => !isReady(look) && (look.queriedSince === undefined || lookDueAt(look) <= now);
  const due = watch.looks.flatMap((look, index) => (isDue(look) ? String(index) : []));
  const read = await readEach(due, CONCURRENCY, (index) => {
    const last = watch.looks[Number(index)]!;
    return readSight({ storage, warehouse }, last.input, now, last);
  });
  const looks = watch.looks.map((last, index) => {
    const sight = read.get(String(index));
    return !sight || sight instanceof ReadFailed ? last : lookOf(last.input, sight, now, last);
  });
  const isRefused = [...read.values()].some((one) => one instanceof ReadFailed && !(one instanceof Unavailable));
  const hasTurned = looks.some((look, index) => {
    const last = watch.looks[index]!;
    return (last.found && !look.found) || (lastingFlawOf(look) && lastingFlawOf(look) !== lastingFlawOf(last));
  });
  return {
    inputs: { ...watch, looks, submitted: warehouse.submitted },
    hasNews: isRefused || hasTurned || looks.every(isReady),
  };
}
