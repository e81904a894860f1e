import { isKnown } from './holes.ts';
import type { Target } from './targets.ts';

/** A table's name within its schema. Two that have one, and not the same, are surely different tables. */
function ownNameOf({ kind, name }: Target): string | undefined {
  const own = name.slice(name.lastIndexOf('.') + 1);
  return kind === 'table' && isKnown(own) ? own : undefined;
}

/** Reads or writes, kept so that a task with many tables need not hold each against all the others. */
export class ByTarget<T extends { target: Target }> {
  readonly all: T[] = [];
  readonly #named = new Map<string, number[]>();
  /** The places of paths, and of tables that may have any name. */
  readonly #unnamed: number[] = [];

  add(one: T): void {
    const [name, place] = [ownNameOf(one.target), this.all.push(one) - 1];
    if (name === undefined) this.#unnamed.push(place);
    else if (!this.#named.get(name)?.push(place)) this.#named.set(name, [place]);
  }

  /** In order, all but those that are surely of another table. */
  near(target: Target): readonly T[] {
    const name = ownNameOf(target);
    if (name === undefined) return this.all;
    const named = this.#named.get(name) ?? [];
    const places = this.#unnamed.length === 0 ? named : [...named, ...this.#unnamed].sort((a, b) => a - b);
    return places.map((place) => this.all[place]!);
  }
}
