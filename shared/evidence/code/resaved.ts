import { posix } from 'node:path';
import type { Effect } from '../../effects/effect.ts';
import { list } from '../../text/phrases.ts';
import { nameOf, type Resource } from './fetcher.ts';

export const RESAVED = 'it was saved again after the attempt began';

/**
 * What else an attempt may have done, if these files were not as they were last seen. `likely` are its effects with
 * those files, and `proved` without them. All that only comes of not reading them is said in one effect.
 */
export function doubtsAbout(files: ReadonlySet<Resource>, likely: Effect[], proved: Effect[]): Effect[] {
  const known = new Set(likely.map((effect) => JSON.stringify(effect)));
  const more = proved.filter((effect) => effect.kind !== 'repeatable' && !known.has(JSON.stringify(effect)));
  const unseen = more.find(({ kind }) => kind !== 'delta-write');
  const names = list([...files].map((file) => posix.basename(nameOf(file))).sort(), 3);
  const does = `may have run another version of ${names}, which a deploy or an edit saved again after the attempt began`;
  const doubts: Effect[] = [
    ...(unseen ? [{ kind: 'unknown', does, at: unseen.at, noStatement: true } as const] : []),
    ...more.filter(({ kind, operation, removes }) => kind !== 'unknown' || operation || removes),
  ];
  return doubts.map((effect) => ({ ...effect, resaved: true }));
}
