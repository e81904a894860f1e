/** The runs that one failure took, in order. A job of one task is repaired by a new run, which may fail in its turn. */
export type Chain<T> = [T, ...T[]];

/**
 * Groups runs so that each failure is counted once, and judged by the end of its chain. `linksOf` names the other runs
 * that one is known to share its failure with, whether or not they are given. Runs keep their order.
 */
export function chainsOf<T>(
  runs: readonly T[],
  idOf: (run: T) => string,
  linksOf: (run: T) => readonly (string | undefined)[],
): Chain<T>[] {
  const joined = new Map<string, string>();
  const rootOf = (id: string): string => {
    let root = id;
    while (joined.has(root)) root = joined.get(root)!;
    return root;
  };
  for (const run of runs) {
    for (const other of linksOf(run)) {
      const [own, theirs] = [rootOf(idOf(run)), rootOf(other ?? idOf(run))];
      if (own !== theirs) joined.set(theirs, own);
    }
  }
  return [...Map.groupBy(runs, (run) => rootOf(idOf(run))).values()] as Chain<T>[];
}
