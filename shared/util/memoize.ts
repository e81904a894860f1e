/** Asks once for each key, however many callers want it. With a `WeakMap`, an answer lasts only as long as its key. */
export function memoize<T, Rest extends unknown[], Key = string>(
  read: (key: Key, ...rest: Rest) => T,
  answers: { has(key: Key): boolean; get(key: Key): T | undefined; set(key: Key, answer: T): unknown } = new Map(),
): typeof read {
  return (key, ...rest) => {
    if (!answers.has(key)) answers.set(key, read(key, ...rest));
    return answers.get(key)!;
  };
}
