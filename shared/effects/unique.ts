/** Up to this many, to search a list is quicker than to make a set. */
const FEW = 12;

/** The first of each, in order. */
export function unique<T>(all: readonly T[]): T[] {
  if (all.length > FEW) return [...new Set(all)];
  const firsts: T[] = [];
  for (const one of all) if (!firsts.includes(one)) firsts.push(one);
  return firsts;
}
