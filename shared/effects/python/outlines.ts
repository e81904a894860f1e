import { shapeOf } from '../holes.ts';
import { Data, OneOf, PyObject, taintOf } from './values.ts';

const MAX_DEPTH = 4;

/**
 * Numbers the states of slots by what matters of them to a loop's next pass. Objects are made anew in each pass, so only
 * their kind counts.
 */
export class Outlines {
  readonly #numbers = new Map<string, number>();
  /** By depth. Many variables hold the same objects. */
  #known: Map<unknown, number>[] = [];

  /** Text, numbers and the like never change, and are the same at any depth. */
  readonly #scalars = new Map<unknown, number>();

  of(state: unknown, depth = 0): number {
    const known = typeof state === 'object' ? (this.#known[depth] ??= new Map()) : this.#scalars;
    let number = known.get(state);
    if (number === undefined) {
      const outline = this.#describe(state, depth);
      number = this.#numbers.get(outline) ?? this.#numbers.size;
      this.#numbers.set(outline, number);
      known.set(state, number);
    }
    return number;
  }

  /** For when any object may have changed. */
  forget(): void {
    this.#known = [];
  }

  #describe(state: unknown, depth: number): string {
    if (typeof state === 'string') return `"${shapeOf(state)}`;
    if (typeof state !== 'object' || state === null) return String(state);
    if (state instanceof OneOf) {
      const options = this.#all(state.options, depth);
      return options.length === 1 ? this.#describe(state.options[0], depth) : options.join('|');
    }
    if (state instanceof Data) return `data${taintOf(state)}`;
    if (state instanceof PyObject)
      return `${state.type}${taintOf(state)}(${depth < MAX_DEPTH ? this.#all(state.parts(), depth + 1).join() : ''})`;
    if (depth > MAX_DEPTH) return '';
    const parts = state instanceof Map || Array.isArray(state) ? state : Object.values(state);
    return `[${this.#all(parts, depth + 1).join()}]`;
  }

  #all(parts: Iterable<unknown>, depth: number): number[] {
    const numbers = new Set<number>();
    for (const part of parts) numbers.add(this.of(part, depth));
    return numbers.size < 2 ? [...numbers] : [...Uint32Array.from(numbers).sort()];
  }
}
