import type { Taint } from '../holes.ts';

// Two values of unknown shape can share an object, as a list of records does with the variable of a loop over it. A key
// that is made afresh for one is then in the other too.

/** A value may be its source, be some `part` of it, be a `copy` that shares its parts, or be what it has under a key. */
export type Relation = 'same' | 'part' | 'copy' | { key: string };

/** A taint has been put under this key of a value, or else anywhere in it. */
interface Change {
  taint: Taint;
  key?: string;
}

/** What a change to a value is to one that it is linked to, if anything. */
function across(change: Change, relation: Relation, to: 'sources' | 'views'): Change | undefined {
  const { taint, key } = change;
  if (relation === 'same') return change;
  if (relation === 'part') return { taint };
  if (relation === 'copy') return key === undefined ? change : undefined;
  if (to === 'sources') return { taint, key: relation.key };
  return key === undefined || key === relation.key ? { taint } : undefined;
}

/** One value's links to its sources, which it was taken from, and to its views, which were taken from it. */
export class Aliases {
  readonly #put: (taint: Taint, key?: string) => void;
  readonly #sources: [Aliases, Relation][] = [];
  readonly #views: [Aliases, Relation][] = [];
  #passed?: Map<string, Taint>;

  constructor(put: (taint: Taint, key?: string) => void) {
    this.#put = put;
  }

  add(source: Aliases, relation: Relation): void {
    this.#sources.push([source, relation]);
    source.#views.push([this, relation]);
  }

  /** The value has had this change. It reaches the sources, and the views of each, but no other source of a view. */
  passOn(change: Change): void {
    if (!this.#isNew('sources', change)) return;
    this.#tellViews(change);
    for (const [source, relation] of this.#sources) {
      const there = across(change, relation, 'sources');
      if (!there) continue;
      source.#put(there.taint, there.key);
      source.passOn(there);
    }
  }

  #tellViews(change: Change): void {
    if (!this.#isNew('views', change)) return;
    for (const [view, relation] of this.#views) {
      const there = across(change, relation, 'views');
      if (!there) continue;
      view.#put(there.taint, there.key);
      view.#tellViews(there);
    }
  }

  #isNew(to: 'sources' | 'views', { taint, key }: Change): boolean {
    const name = `${to} ${key}`;
    const before = this.#passed?.get(name) ?? 0;
    if ((taint & ~before) === 0) return false;
    (this.#passed ??= new Map()).set(name, before | taint);
    return true;
  }
}
