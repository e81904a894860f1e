import { Slot, type Flow } from './flow.ts';
import { hole, mayEqual } from './holes.ts';
import type { Site } from './sites.ts';
import { mayOverlap, table } from './targets.ts';

// To set a secret, a tag or a comment, or to make a schema or a column, is the same twice. But a task that first looks
// at one may be keeping its progress there, and a rerun then skips what the attempt never finished.

type InMlflow = 'record of an MLflow run' | 'tag of an experiment' | 'tag of a model';

export type Metadata = 'secret' | 'tag' | 'comment' | 'catalog' | 'schema' | 'columns' | InMlflow;

interface LookUp {
  kind: Metadata;
  name: string;
  /** The task may have gone by the answer, and not only shown it. */
  isUsed: boolean;
}

interface Change {
  kind: Metadata;
  site: Site;
  /** The earlier look-ups whose answer it changes. */
  lookUps: readonly LookUp[];
  /** A write that only some paths make has followed it. */
  guardsWork?: boolean;
}

const EXISTENCE: readonly Metadata[] = ['catalog', 'schema', 'columns'];

const mayBeSame = (kind: Metadata, a: string, b: string) =>
  kind === 'secret' ? mayEqual(a, b) : mayOverlap(table([a]), table([b]));

const inBoth = <T>(a: readonly T[], b: readonly T[]) => a.filter((one) => b.includes(one));

export class MetadataUse {
  readonly #lookUps = new Map<string, LookUp>();
  readonly #changes: Change[] = [];
  /** Those made on every path to here, and those made on some. */
  readonly #made: Slot<readonly Change[]>;
  readonly #mayBeMade: Slot<readonly Change[]>;
  /** The branches that every path to here has taken, of those that an answer may have chosen. */
  readonly #chosen: Slot<readonly object[]>;

  constructor(flow: Flow) {
    this.#made = new Slot<readonly Change[]>(flow, [], inBoth);
    this.#mayBeMade = new Slot<readonly Change[]>(flow, [], (a, b) => [...new Set([...a, ...b])]);
    this.#chosen = new Slot<readonly object[]>(flow, [], inBoth);
    for (const slot of [this.#made, this.#mayBeMade, this.#chosen]) slot.isState = false;
  }

  /** An answer can be used in ways that leave no trace. Only a description is often asked for just to be shown. */
  lookUp(kind: Metadata, name = hole(), isUsed = kind !== 'comment'): void {
    const key = `${kind} ${name} ${isUsed}`;
    if (!this.#lookUps.has(key)) this.#lookUps.set(key, { kind, name, isUsed });
  }

  /** The task goes by something that it has found out, which may be any answer so far. */
  use(): void {
    for (const one of this.#lookUps.values()) one.isUsed = true;
  }

  change(kind: Metadata, site: Site, name = hole()): void {
    const lookUps = [...this.#lookUps.values()].filter((one) => one.kind === kind && mayBeSame(kind, one.name, name));
    if (lookUps.length === 0) return;
    const change = { kind, site, lookUps };
    this.#changes.push(change);
    for (const slot of [this.#made, this.#mayBeMade]) slot.set([...slot.value, change]);
  }

  /** Whether a later branch may depend on what was there before the task made it. */
  get hasMade(): boolean {
    return this.#mayBeMade.value.length > 0;
  }

  /** The present branch may have been chosen by an answer. */
  noteChoice(): void {
    this.#chosen.set([...this.#chosen.value, {}]);
  }

  /** The task makes a write that another path would skip. */
  noteConditionalWrite(): void {
    const { value: changes } = this.#chosen.value.length > 0 ? this.#mayBeMade : this.#made;
    for (const change of changes) change.guardsWork = true;
  }

  /** The changes after which a rerun may do other work. */
  get markers(): Change[] {
    // That something exists can only choose a branch, while a value can also be a watermark.
    return this.#changes.filter(
      ({ kind, lookUps, guardsWork }) =>
        lookUps.some(({ isUsed }) => isUsed) && (guardsWork || !EXISTENCE.includes(kind)),
    );
  }
}
