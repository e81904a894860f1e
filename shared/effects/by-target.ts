import { isKnown } from './holes.ts';
import { mayOverlap, type Target } from './targets.ts';

/** A table's name within its schema. Two that have one, and not the same, are surely different tables. */
function ownNameOf({ kind, name }: Target): string | undefined {
  const own = name.slice(name.lastIndexOf('.') + 1);
  return kind === 'table' && isKnown(own) ? own : undefined;
}

/** Of places in rising order, those from this one on. */
const since = (from: number, places: readonly number[]) =>
  (places[0] ?? from) >= from ? places : places.slice(places.findLastIndex((place) => place < from) + 1);

/** Reads or writes, kept so that a task with many need not hold each against all the others. */
export class ByTarget<T extends { target: Target }> {
  readonly all: T[] = [];
  readonly #named = new Map<string, number[]>();
  /** The places of paths, and of tables that may have any name. */
  readonly #unnamed: number[] = [];
  /** What `overlapping` last gave for each name, and how many there were in all. */
  readonly #found: Record<Target['kind'], Map<string, { some: readonly T[]; of: number }>> = {
    table: new Map(),
    path: new Map(),
  };

  add(one: T): void {
    const [name, place] = [ownNameOf(one.target), this.all.push(one) - 1];
    if (name === undefined) this.#unnamed.push(place);
    else if (!this.#named.get(name)?.push(place)) this.#named.set(name, [place]);
  }

  /** In order from a place on, all but those that are surely of another table. */
  near(target: Target, from = 0): readonly T[] {
    const name = ownNameOf(target);
    if (name === undefined) return from === 0 ? this.all : this.all.slice(from);
    const named = since(from, this.#named.get(name) ?? []);
    const unnamed = since(from, this.#unnamed);
    const places = unnamed.length === 0 ? named : named.concat(unnamed).sort((a, b) => a - b);
    return places.map((place) => this.all[place]!);
  }

  /** In order, those that may share data with the target. */
  overlapping(target: Target): readonly T[] {
    const found = this.#found[target.kind];
    const { some = [], of = 0 } = found.get(target.name) ?? {};
    const added = this.near(target, of);
    if (added.length === 0) return some;
    const all = some.concat(withTarget(added, (one) => mayOverlap(one, target)));
    found.set(target.name, { some: all, of: this.all.length });
    return all;
  }
}

/** Those whose target passes a test of its kind and its name. A loop uses one name many times, so each is tested once. */
export function withTarget<T extends { target: Target }>(all: readonly T[], test: (target: Target) => boolean): T[] {
  if (all.length < 2) return all.filter(({ target }) => test(target));
  const answers = { table: new Map<string, boolean>(), path: new Map<string, boolean>() };
  return all.filter(({ target }) => {
    let answer = answers[target.kind].get(target.name);
    if (answer === undefined) answers[target.kind].set(target.name, (answer = test(target)));
    return answer;
  });
}
