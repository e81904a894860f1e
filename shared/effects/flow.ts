import type { Budget } from './limits.ts';

// Where a condition is unknown, the reader follows each branch from the same state and then joins the results. All that
// code can change is therefore kept in slots, whose changes are journalled so that a branch can be taken back.

/** Gives a value that stands for both. */
export type Join<T> = (a: T, b: T) => T;

export class Slot<T> {
  readonly #flow: Flow;
  readonly join: Join<T>;
  /** Only `Flow` assigns these two. A slot does not exist on a path that did not create it. */
  value: T;
  exists = false;
  /** `Flow.age` when it was made. One with an owner has none. */
  readonly madeAt?: number;
  /** Whether a loop is followed again when this has changed. */
  isState = true;
  /** It has had its first value for as long as this one has existed, as a scope's variables have been unbound. */
  readonly owner: { exists: boolean; hasEnded: boolean };
  /** No code can reach it again, or the slots that it owns, so they are not joined. */
  hasEnded = false;

  constructor(flow: Flow, value: T, join: Join<T>, owner?: Slot<null>) {
    this.#flow = flow;
    this.join = join;
    this.value = value;
    this.owner = owner ?? this;
    if (!owner) this.madeAt = flow.age;
    if (owner) this.exists = true;
    else this.set(value);
  }

  set(value: T): void {
    this.#flow.assign(this, value);
  }
}

type AnySlot = Slot<unknown>;
interface Change {
  slot: AnySlot;
  existed: boolean;
  before: unknown;
  after: unknown;
}

/** Gives each slot a value that stands for those which these paths left in it. They start from the present state. */
function joinPaths(paths: readonly (readonly Change[])[]): void {
  const changed = new Map<AnySlot, { slot: AnySlot; values: unknown[]; lastPath: readonly Change[] }>();
  for (const path of paths)
    for (const { slot, after } of path) {
      if (slot.owner.hasEnded) continue;
      const left = changed.get(slot);
      if (!left) changed.set(slot, { slot, values: [after], lastPath: path });
      else if (left.lastPath === path) left.values[left.values.length - 1] = after;
      else {
        left.values.push(after);
        left.lastPath = path;
      }
    }
  // A path that has the slot and did not change it left it as it is.
  for (const { slot, values } of changed.values()) {
    const having = slot.owner.exists ? paths.length : (changed.get(slot.owner as AnySlot)?.values.length ?? 0);
    if (values.length < having) values.unshift(slot.value);
  }
  for (const { slot, values } of changed.values()) slot.set(values.reduce((a, b) => (a === b ? a : slot.join(a, b))));
}

/** A point where paths meet: after an `if`, a loop or a call. */
export interface Junction {
  /** Ends the present path here. */
  arrive(): void;
  /** Goes back to the state in which the junction was made, to follow another path. */
  rewind(): void;
  /** Goes on from the join of every path that arrived, and of the present one. */
  close(): void;
}

export class Flow {
  /** False once the present path has returned, raised or exited. */
  alive = true;
  readonly #budget: Budget;
  /** The changes along the present path. */
  readonly #journal: Change[] = [];
  /** Inside an `attempt`: the changes along every path, since an exception can leave from any of them. */
  readonly #history: Change[] = [];
  #attempts = 0;
  #age = 0;
  #raises = 0;
  #historyAtRaise = 0;
  #otherPaths = 0;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  /** How many paths are set aside. With none, the present line is run whenever the task gets this far. */
  get otherPaths(): number {
    return this.#otherPaths;
  }

  /** Whether an exception from here may be handled. */
  get mayCatch(): boolean {
    return this.#attempts > 0;
  }

  /** How many changes there have been, on any path. */
  get age(): number {
    return this.#age;
  }

  assign<T>(typed: Slot<T>, after: T): void {
    const slot = typed as AnySlot;
    const change = { slot, existed: slot.exists, before: slot.value, after };
    this.#journal.push(change);
    if (this.#attempts > 0) this.#history.push(change);
    this.#age += 1;
    slot.value = after;
    slot.exists = true;
  }

  /** Notes that an exception may leave from here. */
  mayRaise(): void {
    this.#raises += 1;
    this.#historyAtRaise = this.#history.length;
  }

  junction(): Junction {
    const mark = this.#journal.length;
    const arrivals: Change[][] = [];
    const arrive = () => {
      if (!this.alive) return;
      this.#budget.spend('steps', (this.#journal.length - mark) >> 3);
      arrivals.push(this.#journal.slice(mark));
      this.#otherPaths += 1;
      this.alive = false;
    };
    const rewind = () => {
      while (this.#journal.length > mark) {
        const { slot, existed, before } = this.#journal.pop()!;
        slot.exists = existed;
        if (existed) slot.value = before;
      }
      this.alive = true;
    };
    const close = () => {
      if (arrivals.length === 0) return;
      arrive();
      rewind();
      this.#otherPaths -= arrivals.length;
      if (arrivals.some((changes) => changes.length > 0)) joinPaths(arrivals);
    };
    return { arrive, rewind, close };
  }

  /** Follows each of these, of which the code takes one. Gives the results of those that go on. */
  fork<T>(branches: readonly (() => T)[]): T[] {
    if (!this.alive) return [];
    if (branches.length === 1) {
      const result = branches[0]!();
      return this.alive ? [result] : [];
    }
    const junction = this.junction();
    const results: T[] = [];
    for (let index = 0; index < branches.length; index += 1) {
      if (index > 0) {
        junction.arrive();
        junction.rewind();
      }
      this.#otherPaths += 1;
      const result = branches[index]!();
      this.#otherPaths -= 1;
      if (this.alive) results.push(result);
    }
    junction.close();
    return results;
  }

  /** Runs `body`. If it may raise, also runs `handler`, from a state that stands for every point at which it may. */
  attempt(body: () => void, otherwise: () => void, handler: () => void): void {
    const [start, raises] = [this.#history.length, this.#raises];
    const junction = this.junction();
    this.#attempts += 1;
    body();
    this.#attempts -= 1;
    const mayHaveRaised = this.#raises > raises;
    const changes = mayHaveRaised ? this.#history.slice(start, this.#historyAtRaise) : [];
    if (this.#attempts === 0) this.#history.length = 0;
    if (this.alive) otherwise();
    if (!mayHaveRaised) return;
    junction.arrive();
    junction.rewind();
    this.#budget.spend('steps', changes.length >> 2);
    const seen = new Map<AnySlot, unknown>();
    for (const { slot, after } of changes) {
      if (slot.owner.hasEnded) continue;
      const before = seen.has(slot) ? seen.get(slot) : slot.owner.exists ? slot.value : after;
      seen.set(slot, before === after ? after : slot.join(before, after));
    }
    for (const [slot, value] of seen) slot.set(value);
    handler();
    junction.close();
  }

  /** Runs `body`, and gives the earlier value of each slot that it changed and did not create. */
  changesIn(body: () => void): Map<AnySlot, unknown> {
    const mark = this.#journal.length;
    body();
    const first = new Map<AnySlot, Change>();
    for (let index = this.#journal.length - 1; index >= mark; index -= 1) {
      const change = this.#journal[index]!;
      if (!change.slot.owner.hasEnded) first.set(change.slot, change);
    }
    const earlier = new Map<AnySlot, unknown>();
    for (const { slot, before } of first.values())
      if (slot.isState && (first.get(slot.owner as AnySlot)?.existed ?? true)) earlier.set(slot, before);
    return earlier;
  }
}
