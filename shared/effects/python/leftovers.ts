import { isDescribed } from './outlines.ts';
import { variableIn } from './scope.ts';
import { nextSerial, optionsOf, PyObject, type Value } from './values.ts';

/**
 * The objects that one pass of a loop makes and leaves for the next. Two of a kind have one outline, although one may
 * append where the other overwrites. So a loop that uses any is followed until each has reached every use.
 */
export class Leftovers {
  readonly #firstOfLoop = nextSerial();
  #firstOfPass = this.#firstOfLoop;
  #areUsed = false;
  /** Objects from this one on were made once the outlines had settled, and so are like earlier ones. */
  #firstRepeat?: number;

  beginPass(): void {
    this.#firstOfPass = nextSerial();
  }

  noteUse(value: Value): void {
    this.#areUsed ||= this.#isMadeBefore(this.#firstOfPass, value);
  }

  /** After a pass that changed no outline. `changes` has what each slot held before it. */
  needAnotherPass(changes: ReadonlyMap<{ value: unknown }, unknown>): boolean {
    if (!this.#areUsed) return false;
    const firstRepeat = this.#firstRepeat;
    this.#firstRepeat ??= nextSerial();
    if (firstRepeat === undefined) return true;
    return changes.entries().some(([slot, before]) => {
      const had = optionsOf(variableIn(before));
      return optionsOf(variableIn(slot.value)).some(
        (one) => this.#isMadeBefore(firstRepeat, one) && !had.includes(one),
      );
    });
  }

  /** After a pass that changed an outline, and so may have made something new. */
  unsettle(): void {
    this.#firstRepeat = undefined;
  }

  #isMadeBefore(serial: number, value: Value): boolean {
    return (
      value instanceof PyObject && value.serial >= this.#firstOfLoop && value.serial < serial && !isDescribed(value)
    );
  }
}
