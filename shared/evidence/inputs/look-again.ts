import type { StorageApi } from '../../databricks/storage.ts';
import { isStill, type InputWatch } from '../../model/input.ts';
import { ReadFailed, Unavailable } from '../../util/errors.ts';
import { readEach } from '../reader.ts';
import { lookOf, readContents } from './look.ts';

const CONCURRENCY = 4;

/**
 * Looks for the inputs alone, which costs a call or two where a decision costs many. `hasNews` says that a decision
 * would now differ: all have arrived, or one has gone again or may no longer be looked for.
 */
export async function lookAgain(storage: StorageApi, watch: InputWatch, now: number) {
  const read = await readEach(Object.keys(watch.looks), CONCURRENCY, (index) => {
    const { input, found } = watch.looks[Number(index)]!;
    return readContents({ ...storage, status: (store, path) => storage.status(store, path, !found) }, input);
  });
  const answers = [...read.values()];
  const looks = watch.looks.map((last, index) => {
    const answer = answers[index];
    return answer instanceof ReadFailed ? last : lookOf(last.input, answer, now, last);
  });
  const isRefused = answers.some((answer) => answer instanceof ReadFailed && !(answer instanceof Unavailable));
  const hasGone = looks.some(({ found }, index) => !found && watch.looks[index]!.found);
  return { inputs: { ...watch, looks }, hasNews: isRefused || hasGone || looks.every(isStill) };
}
