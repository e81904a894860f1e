import { shapeOf } from '../holes.ts';
import { Dict, Sequence } from './containers.ts';
import { Data, nextSerial, OneOf, PyObject, taintOf } from './values.ts';

const MAX_DEPTH = 4;

/** Its parts tell one list or date from another, but not what a call of it does. */
export const isDescribed = (value: PyObject): boolean =>
  value instanceof Data ||
  value instanceof Sequence ||
  value instanceof Dict ||
  (!value.call && value.parts().length > 0);

/**
 * Numbers the states of slots by what matters of them to a loop's next pass. An object that a pass makes is another each
 * time, so only its kind counts. Those from before the loop are told apart, as two functions or two writers must be.
 */
export class Outlines {
  readonly #firstOfLoop = nextSerial();
  readonly #numbers = new Map<string, number>();
  /** By depth. Many variables hold the same objects. */
  #known: Map<unknown, number>[] = [];

  /** Text, numbers and the like never change, and are the same at any depth. */
  readonly #scalars = new Map<unknown, number>();

  of(state: unknown, depth = 0): number {
    // Most values are data, of which only the taint counts.
    if (state instanceof Data && state.holds.size === 0) return -1 - taintOf(state);
    const known = typeof state === 'object' ? (this.#known[depth] ??= new Map()) : this.#scalars;
    let number = known.get(state);
    if (number === undefined) {
      const options = state instanceof OneOf ? this.#all(state.options, depth) : undefined;
      number = options?.length === 1 ? options[0]! : this.#numberOf(options?.join('|') ?? this.#describe(state, depth));
      known.set(state, number);
    }
    return number;
  }

  /** For when any object may have changed. */
  forget(): void {
    this.#known = [];
  }

  #numberOf(outline: string): number {
    let number = this.#numbers.get(outline);
    if (number === undefined) this.#numbers.set(outline, (number = this.#numbers.size));
    return number;
  }

  #describe(state: unknown, depth: number): string {
    if (typeof state === 'string') return `"${shapeOf(state)}`;
    if (typeof state !== 'object' || state === null) return String(state);
    if (state instanceof PyObject) {
      const parts = state instanceof Data ? state.holds : state.parts();
      const kind = isDescribed(state) || state.serial >= this.#firstOfLoop ? state.type : `#${state.serial}`;
      return `${kind} ${taintOf(state)}(${depth < MAX_DEPTH ? this.#all(parts, depth + 1).join() : ''})`;
    }
    if (depth > MAX_DEPTH) return '';
    const parts = state instanceof Map || Array.isArray(state) ? state : Object.values(state);
    return `[${this.#all(parts, depth + 1).join()}]`;
  }

  #all(parts: Iterable<unknown>, depth: number): number[] {
    const numbers: number[] = [];
    // There are few kinds, however many parts, so each is put in its place as it comes.
    for (const part of parts) {
      const number = this.of(part, depth);
      let place = numbers.length;
      while (place > 0 && numbers[place - 1]! > number) place -= 1;
      if (place > 0 && numbers[place - 1] === number) continue;
      if (place === numbers.length) numbers.push(number);
      else numbers.splice(place, 0, number);
    }
    return numbers;
  }
}
