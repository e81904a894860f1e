import { LRUCache } from 'lru-cache';
import { secretsIn } from '../../text/known-secrets.ts';
import { MINUTE, type Clock } from '../../util/clock.ts';

// What one backtest has read, for the next. These are the rules of what may be kept, and of when it may be used.

export interface Cached<T = unknown> {
  /** When the read began. */
  readAt: number;
  value: T;
}

/** The reads of one identity in one workspace. Any entry may be lost at any time, but none comes back changed. */
export interface CacheStore {
  get(kind: string, key: string): Cached | undefined;
  set(kind: string, key: string, entry: Cached): void;
  keys(kind: string): string[];
}

export const NO_STORE: CacheStore = { get: () => undefined, set() {}, keys: () => [] };

/**
 * What may have changed since it was read. A kind with no more entries than `few` takes only seconds to read again, so
 * it is, and a small backtest is never out of date.
 */
const CHANGEABLE = {
  listing: { what: 'the list of runs', few: 0 },
  related: { what: 'child and other related runs', few: 100 },
  reading: { what: 'what code does', few: 30 },
  edit: { what: 'edit times', few: 30 },
  history: { what: 'table history', few: 10 },
  schema: { what: 'the tables of schemas', few: 10 },
  input: { what: 'input files and tables', few: 30 },
  statements: { what: 'Query History', few: 30 },
};

/** An attempt's output and its cluster's events never change, and a run is kept under a key that changes with it. */
export type Kind = keyof typeof CHANGEABLE | 'output' | 'events' | 'run';

/** Listings and histories show an event late, and their clocks are not ours. */
export const LAG_MS = 10 * MINUTE;

const IN_MEMORY = 5000;

const isChangeable = (kind: Kind): kind is keyof typeof CHANGEABLE => Object.hasOwn(CHANGEABLE, kind);
const asJson = (value: unknown) => JSON.stringify(value, (_, part) => (part instanceof Map ? [...part] : part)) ?? '';

export class ReadCache {
  readonly #store: CacheStore;
  readonly #clock: Clock;
  readonly #startedAt: number;
  /** Settled at the start, so that this backtest's own reads do not change it. */
  readonly #worthUsing = new Set<Kind>(['output', 'events', 'run']);
  readonly #loaded = new LRUCache<string, { entry?: Cached }>({ max: IN_MEMORY });
  readonly #reads = new LRUCache<string, Promise<unknown>>({ max: IN_MEMORY });
  /** As JSON writes them. */
  readonly #secrets = new Set<string>();
  readonly #used = new Map<keyof typeof CHANGEABLE, number>();

  constructor(store: CacheStore, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
    this.#startedAt = clock.now();
    for (const [kind, { few }] of Object.entries(CHANGEABLE))
      if (store.keys(kind).length > few) this.#worthUsing.add(kind as Kind);
  }

  /**
   * An answer that shows how things stood at `at`: a kept one if it was read after that, and otherwise a new one, which
   * is read once however many ask. A failed read is never kept.
   */
  async read<T>(kind: Kind, key: string, at: number, read: () => Promise<T>, rules: Rules<T> = {}): Promise<T> {
    const name = `${kind} ${key}`;
    const kept = this.#load<T>(kind, key);
    if (kept && kept.readAt >= at + LAG_MS && (rules.serves?.(kept.value) ?? true)) {
      this.noteUse(kind, kept.readAt);
      return kept.value;
    }
    if (!this.#reads.has(name)) this.#reads.set(name, this.refresh(kind, key, read, rules));
    return this.#reads.get(name) as Promise<T>;
  }

  async refresh<T>(kind: Kind, key: string, read: () => Promise<T>, { mayKeep }: Rules<T> = {}): Promise<T> {
    const readAt = this.#clock.now();
    const value = await read();
    if (mayKeep?.(value) ?? true) this.keep(kind, key, { readAt, value });
    return value;
  }

  /** Whatever holds a secret is left out, and so is read again each time. */
  keep(kind: Kind, key: string, entry: Cached): void {
    if (this.#store !== NO_STORE && !this.holdsSecret([key, entry.value])) this.#store.set(kind, key, entry);
  }

  all<T>(kind: Kind): Cached<T>[] {
    return this.#store.keys(kind).flatMap((key) => (this.#store.get(kind, key) as Cached<T> | undefined) ?? []);
  }

  /** A run's secrets can turn up anywhere, under any name: in a path, a predicate or a child's parameters. */
  noteSecrets(secrets: readonly string[]): void {
    for (const secret of secrets) this.#secrets.add(JSON.stringify(secret).slice(1, -1));
  }

  holdsSecret(value: unknown): boolean {
    if (secretsIn(value).length > 0) return true;
    const text = this.#secrets.size > 0 ? asJson(value) : '';
    return this.#secrets.values().some((secret) => text.includes(secret));
  }

  noteUse(kind: Kind, readAt: number): void {
    if (isChangeable(kind) && readAt <= this.#startedAt)
      this.#used.set(kind, Math.min(readAt, this.#used.get(kind) ?? readAt));
  }

  /** What was taken from earlier backtests and may have changed since, and when the oldest of it was read. */
  get used(): { readAt: number; reads: string[] } | undefined {
    const reads = Object.entries(CHANGEABLE).flatMap(([kind, { what }]) =>
      this.#used.has(kind as keyof typeof CHANGEABLE) ? what : [],
    );
    return reads.length > 0 ? { readAt: Math.min(...this.#used.values()), reads } : undefined;
  }

  #load<T>(kind: Kind, key: string): Cached<T> | undefined {
    if (!this.#worthUsing.has(kind)) return undefined;
    const name = `${kind} ${key}`;
    if (!this.#loaded.has(name)) this.#loaded.set(name, { entry: this.#store.get(kind, key) });
    return this.#loaded.get(name)!.entry as Cached<T> | undefined;
  }
}

interface Rules<T> {
  /** Whether a kept answer will do. */
  serves?: (value: T) => boolean;
  mayKeep?: (value: T) => boolean;
}
