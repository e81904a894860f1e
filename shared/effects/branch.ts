import type { Operation } from './effect.ts';
import { Slot, type Flow } from './flow.ts';
import type { RecordedWrite } from './recorder.ts';
import { contains, mayOverlap, type Target } from './targets.ts';
import { unique } from './unique.ts';

interface Test {
  target: Target;
  exists: boolean;
  /** The branch has written the target, which is then what the test was for. */
  isUsed?: boolean;
  /** The branch has made it as an empty folder. */
  isMade?: boolean;
}

/** A test of a table whose branches leave that table alone may have worked out a value, so it outlasts them. */
function joinTests(a: readonly Test[], b: readonly Test[]): Test[] {
  const shared = a.filter((one) => b.includes(one));
  const ended = [...a, ...b].filter((one) => !shared.includes(one));
  const isUsed = ({ target }: Test) => ended.some((one) => one.isUsed && one.target === target);
  const lasting = ended.filter((one) => one.target.delta && !isUsed(one));
  return [...shared, ...new Map(lasting.map(({ target }) => [target, { target, exists: true }])).values()];
}

/** Paths that part late have most of their writes in common, at the start. */
function sharedLength<T>(a: readonly T[], b: readonly T[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length += 1;
  return length;
}

function either<T>(a: readonly T[], b: readonly T[]): readonly T[] {
  const shared = sharedLength(a, b);
  if (shared === a.length || shared === b.length) return shared === a.length ? b : a;
  return a.slice(0, shared).concat(unique(a.slice(shared).concat(b.slice(shared))));
}

/** What each of two paths has, or has something that `covers`. */
function both<T>(a: readonly T[], b: readonly T[], covers: (outer: T, inner: T) => boolean): T[] {
  const shared = sharedLength(a, b);
  const covered = (some: readonly T[], all: readonly T[]) =>
    some.filter((inner) => all.some((outer) => covers(outer, inner)));
  if (shared === a.length) return a.concat(covered(unique(b.slice(shared)), a));
  if (shared === b.length) return b.concat(covered(unique(a.slice(shared)), b));
  const [left, right] = [new Set(a.slice(shared)), new Set(b.slice(shared))];
  return a
    .slice(0, shared)
    .concat(
      [...left.intersection(right)],
      covered([...left.difference(right)], b),
      covered([...right.difference(left)], a),
    );
}
const clearsAllOf = (outer: RecordedWrite, inner: RecordedWrite) =>
  contains(outer.target, inner.target) && (!outer.where || outer.where.join() === inner.where?.join());

/** What is known of tables and files on the present branch: which the code has tested for, written, emptied or dropped. */
export class Branch {
  readonly #cleared: Slot<readonly RecordedWrite[]>;
  readonly #written: Slot<readonly RecordedWrite[]>;
  readonly #tested: Slot<readonly Test[]>;

  constructor(flow: Flow) {
    this.#cleared = new Slot<readonly RecordedWrite[]>(flow, [], (a, b) => both(a, b, clearsAllOf));
    this.#written = new Slot<readonly RecordedWrite[]>(flow, [], either);
    this.#tested = new Slot<readonly Test[]>(flow, [], joinTests);
    for (const slot of [this.#cleared, this.#written, this.#tested]) slot.isState = false;
  }

  /** The tables and files whose existence chose it. */
  get tests(): readonly Test[] {
    return this.#tested.value;
  }

  /** The writes to Delta tables that may have come before here. */
  get written(): readonly RecordedWrite[] {
    return this.#written.value;
  }

  /** It is taken only if the target exists, or only if it does not. */
  noteTest(target: Target, exists: boolean): void {
    this.#tested.set([...this.tests, { target, exists }]);
  }

  /** Whether it is taken only if the target exists, or only if it does not. */
  hasTested(target: Target, exists: boolean): boolean {
    const implies = (test: Test) => (exists ? contains(target, test.target) : contains(test.target, target));
    return this.tests.some((test) => test.exists === exists && implies(test));
  }

  noteFolder(folder: Target): void {
    for (const test of this.tests) if (!test.exists && contains(test.target, folder)) test.isMade = true;
  }

  noteWrite(write: RecordedWrite): void {
    const { operation, target, doubt, mayKeepRows } = write;
    if (operation !== 'ddl' && target.delta) this.#written.set(this.written.concat([write]));
    if ((operation === 'overwrite' || operation === 'delete') && !doubt && !mayKeepRows) this.noteCleared(write);
  }

  noteCleared(write: RecordedWrite): void {
    this.#cleared.set(this.#cleared.value.concat([write]));
  }

  /** What has surely emptied or replaced it, or a window of it, on every path to here. */
  clearingsOf(target: Target): RecordedWrite[] {
    return this.#cleared.value.filter((one) => contains(one.target, target));
  }

  /** Whether the task has emptied, replaced or dropped all of it, on every path to here. */
  hasCleared(target: Target): boolean {
    return this.#cleared.value.some((write) => !write.where && contains(write.target, target));
  }

  /** It has rows again that the task did not write, as an external table has when it is made over its old files. */
  refill(target: Target): void {
    this.#cleared.set(this.#cleared.value.filter((write) => !mayOverlap(write.target, target)));
  }

  /** A file or a table that an attempt left half written is there, so a rerun that looks for it may never finish it. */
  maySkip(target: Target, operation: Operation): boolean {
    if (operation === 'delete' || operation === 'ddl') return false;
    if (!this.tests.some((test) => !test.exists && mayOverlap(test.target, target))) return false;
    // One commit is all or nothing.
    return !target.delta || this.written.some((one) => mayOverlap(one.target, target));
  }
}
