import type { Operation } from './effect.ts';
import { Slot, type Flow } from './flow.ts';
import { FRESH, knownParts, taintIn } from './holes.ts';
import { contains, isScratch, mayOverlap, type Target } from './targets.ts';
import { unique } from './unique.ts';

interface Change {
  target: Target;
  operation: Operation;
  where?: readonly string[];
  keepsTable?: boolean;
}

const isFresh = ({ name }: Target) => (taintIn(name) & FRESH) !== 0;

const TEMPORARY = /(?<![a-z])(te?mp(orary)?|scratch|stg|stag(e|ing))(?![a-z])/i;

/** Whether it is kept from other readers: named or placed as a temporary, or under a name that Spark skips. */
function isSetAside({ kind, name }: Target): boolean {
  // A table is read by its name, while a file is read with the rest of its folder.
  if (kind === 'table') return TEMPORARY.test(name);
  const parts = name.split('/');
  const own = parts.findIndex((part) => taintIn(part) & FRESH);
  return parts.slice(0, own + 1).some((part, index) => /^[_.]/.test(part) || (index < own && TEMPORARY.test(part)));
}

/** What the task writes under a name that is made afresh, which piles up with each attempt unless it is removed. */
export class Temporaries {
  /** What is still there on some path to here. */
  readonly #left: Slot<readonly Change[]>;
  readonly #removed = new Set<Change>();

  constructor(flow: Flow) {
    this.#left = new Slot<readonly Change[]>(flow, [], (a, b) => unique(a.concat(b)));
    this.#left.isState = false;
  }

  note(change: Change): void {
    if (!isFresh(change.target)) return;
    if (change.operation !== 'delete' || change.where || change.keepsTable)
      return this.#left.set([...this.#left.value, change]);
    this.#removed.add(change);
    this.remove(change.target);
  }

  /** It is not there on the present path. */
  remove(target: Target): void {
    if (!isFresh(target)) return;
    const gone = this.#left.value.filter((one) => contains(target, one.target));
    for (const one of gone) this.#removed.add(one);
    this.#left.set(this.#left.value.filter((one) => !gone.includes(one)));
  }

  /** Call it where a `try` block ends well, and its result in the handler: a clean-up that fails still counts as one. */
  afterTry(): () => void {
    const left = this.#left.value;
    return () => this.#left.set(this.#left.value.filter((one) => left.includes(one) || !this.#removed.has(one)));
  }

  /** Once the task has been read: whether it removes this however it finishes. */
  isRemoved(change: Change): boolean {
    return this.#removed.has(change) && !this.#left.value.includes(change);
  }

  /**
   * Whether no harm comes of it. An attempt that loses its cluster runs no clean-up, so what it leaves must be where
   * nobody looks, and so not within one of the task's own `inputs`.
   */
  covers(change: Change, inputs: () => readonly Target[]): boolean {
    const { target, operation } = change;
    if (!isFresh(target)) return false;
    if (isScratch(target)) return true;
    if (!this.isRemoved(change)) return false;
    const holdsIt = (input: Target) =>
      input.kind === 'path' && !isFresh(input) && knownParts(input.name).join('') !== '' && mayOverlap(input, target);
    return operation === 'delete' || (isSetAside(target) && !inputs().some(holdsIt));
  }
}
