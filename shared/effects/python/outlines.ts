import { shapeOf } from '../holes.ts';
import { Dict, Sequence } from './containers.ts';
import { Data, nextSerial, OneOf, optionsOf, PyObject, taintOf, type Value } from './values.ts';

const MAX_DEPTH = 6;

/** Its parts tell one list or date from another, but not one function, writer or DataFrame. */
const isOpaque = (value: PyObject): boolean =>
  !(value instanceof Data || value instanceof Sequence || value instanceof Dict) &&
  (value.call !== undefined || value.parts().length === 0);

/**
 * Numbers the states of slots by what matters of them to a loop's next pass. An opaque object that a pass makes is
 * another each time, so only its type counts. Those from before these outlines began are told apart.
 */
export class Outlines {
  /** Whether a pass has read an opaque object that an earlier pass made, of which the type says too little. */
  hasCarriedOver = false;
  /** Whether this pass has put something new in older data, which is in no slot. */
  hasChangedData = false;
  readonly #firstNew = nextSerial();
  #firstOfPass = this.#firstNew;
  readonly #numbers = new Map<string, number>();
  /** By depth. Many variables hold the same objects. */
  #known: Map<unknown, number>[] = [];

  /** Text, numbers and the like never change, and are the same at any depth. */
  readonly #scalars = new Map<unknown, number>();

  beginPass(): void {
    this.#firstOfPass = nextSerial();
    this.hasChangedData = false;
  }

  noteChange(data: Data): void {
    this.hasChangedData ||= data.serial < this.#firstNew;
  }

  /** Whether `noteRead` can still find anything. */
  get isWatching(): boolean {
    return !this.hasCarriedOver && this.#firstOfPass > this.#firstNew;
  }

  noteRead(value: Value): void {
    this.hasCarriedOver ||= optionsOf(value).some(
      (one) =>
        one instanceof PyObject && one.serial >= this.#firstNew && one.serial < this.#firstOfPass && isOpaque(one),
    );
  }

  of(state: unknown, depth = 0): number {
    // Most values are data, of which only the taint counts.
    if (state instanceof Data && state.holds.size === 0) return -1 - taintOf(state);
    const known = typeof state === 'object' ? (this.#known[depth] ??= new Map()) : this.#scalars;
    let number = known.get(state);
    if (number === undefined) {
      const options = state instanceof OneOf ? this.#inAnyOrder(state.options, depth) : undefined;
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
      const kind = state.serial < this.#firstNew && isOpaque(state) ? `#${state.serial}` : state.type;
      const parts = state instanceof Data ? state.holds : (state.traits?.() ?? state.parts());
      return `${kind} ${taintOf(state)}(${this.#describeAll(parts, depth)})`;
    }
    const isIterable = state instanceof Map || state instanceof Set || Array.isArray(state);
    return `[${this.#describeAll(isIterable ? state : Object.values(state), depth)}]`;
  }

  /** A list whose items have changed places is another list. */
  #describeAll(parts: Iterable<unknown>, depth: number): string {
    if (depth >= MAX_DEPTH) return '';
    const isUnordered = parts instanceof Set || parts instanceof Map;
    return (
      isUnordered ? this.#inAnyOrder(parts, depth + 1) : Array.from(parts, (one) => this.of(one, depth + 1))
    ).join();
  }

  #inAnyOrder(parts: Iterable<unknown>, depth: number): number[] {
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
