import { TIED } from '../../holes.ts';
import { list, Sequence, Slice, tuple } from '../../python/containers.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { Data, derive, truthOf, type Value } from '../../python/values.ts';
import { MaybeMember } from '../maybe-member.ts';
import type { DataFrame } from './frame.ts';

// Python can pick from a DataFrame's rows by their place, and a rerun may get them in another order.

/** One row of a sorted frame. Those that tie with it agree only in the columns that it is sorted by. */
class SortedRow extends Data {
  readonly #frame: DataFrame;
  readonly #agreed: Data;

  constructor(frame: DataFrame, agreed: Data) {
    super(agreed.taint | TIED);
    this.#frame = frame;
    this.#agreed = agreed;
  }

  #isAgreed(key: Value): boolean {
    const name = typeof key === 'number' ? this.#frame.rows.columns?.at(key) : key;
    return typeof name === 'string' && this.#frame.sortedBy.includes(name.toLowerCase());
  }

  override attribute(py: Interpreter, name: string): Value {
    return this.#isAgreed(name) ? this.#agreed.attribute(py, name) : super.attribute(py, name);
  }

  override item(py: Interpreter, key: Value): Value {
    return this.#isAgreed(key) ? this.#agreed.item(py, key) : super.item(py, key);
  }
}

/** A frame that is not sorted usually has just the one row, as a total or a setting has. */
export const oneRowOf = (frame: DataFrame, row: Data): Data =>
  frame.sortedBy.length > 0 ? new SortedRow(frame, row) : row;

/** All the rows of a frame. */
export class Collected extends Data {
  readonly #frame: DataFrame;

  constructor(frame: DataFrame, { taint, holds }: Data) {
    super(taint, holds);
    this.#frame = frame;
  }

  override get isUnordered(): boolean {
    return !this.#frame.isSorted;
  }

  override item(py: Interpreter, key: Value): Value {
    const picked = super.item(py, key);
    if (!(picked instanceof Data)) return picked;
    if (typeof key === 'number') return oneRowOf(this.#frame, picked);
    // Slices with other bounds are usually batches, which together take every row.
    const isFixed = key instanceof Slice && key.of([]) && key.bounds.some((bound) => typeof bound === 'number');
    if (isFixed && this.isUnordered) picked.taint |= TIED;
    return picked;
  }
}

/** What `toPandas` makes of a frame that is not sorted. Its index is only each row's place. */
export class UnsortedPandas extends Data {
  constructor({ taint, holds }: Data) {
    super(taint, holds);
  }

  #place(): Data {
    return derive(this, new Data(TIED));
  }

  override attribute(py: Interpreter, name: string): Value {
    if (name === 'index') return this.#place();
    if (name === 'iterrows')
      return new MaybeMember(this, () => list(py, [], tuple(py, [this.#place(), this.items(py).rest!])));
    if (name !== 'reset_index') return super.attribute(py, name);
    return new MaybeMember(this, (call) => {
      if (truthOf(call.arg(-1, 'drop') ?? false)) return new UnsortedPandas(this);
      if (truthOf(call.arg(-1, 'inplace') ?? false) !== false) this.absorb(this.#place());
      return this.#place();
    });
  }

  /** A list, such as a `range`, is given to the rows in their order. */
  override setItem(py: Interpreter, key: Value, value: Value): void {
    super.setItem(py, key, value instanceof Sequence ? derive(value, this.#place()) : value);
  }
}
