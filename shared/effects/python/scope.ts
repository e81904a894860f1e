import { Slot, type Flow, type Junction } from '../flow.ts';
import type { Source } from '../sites.ts';
import { join } from './join.ts';
import type { Value } from './values.ts';

/** `sure` is false for a name that only some paths have bound. */
export interface Binding {
  value: Value;
  sure: boolean;
}

const joinBindings = (a: Binding | undefined, b: Binding | undefined) =>
  a && b
    ? { value: a.value === b.value ? a.value : join(a.value, b.value), sure: a.sure && b.sure }
    : { value: (a ?? b)!.value, sure: false };

/** The variables of a scope, or the attributes of an object. */
export class Namespace {
  readonly #flow: Flow;
  readonly #made: Slot<null>;
  readonly #slots = new Map<string, Slot<Binding | undefined>>();
  /** A function or a generator that was made here may use these variables later. */
  isCaptured = false;

  constructor(flow: Flow) {
    this.#flow = flow;
    this.#made = new Slot(flow, null, () => null);
  }

  get(name: string): Binding | undefined {
    return this.#slots.get(name)?.value;
  }

  /** Its value, joined with the fallback's where it may be unbound. */
  lookup(name: string, fallback: () => Value | undefined): Value | undefined {
    const binding = this.get(name);
    if (binding?.sure) return binding.value;
    const other = fallback();
    return other === undefined ? binding?.value : binding ? join(binding.value, other) : other;
  }

  set(name: string, value: Value | undefined): void {
    let slot = this.#slots.get(name);
    if (!slot)
      this.#slots.set(name, (slot = new Slot<Binding | undefined>(this.#flow, undefined, joinBindings, this.#made)));
    slot.set(value === undefined ? undefined : { value, sure: true });
  }

  /** The call or the comprehension that these are the variables of has finished. */
  end(): void {
    this.#made.hasEnded = !this.isCaptured;
  }

  values(): Value[] {
    const values: Value[] = [];
    for (const { value: binding } of this.#slots.values()) if (binding) values.push(binding.value);
    return values;
  }

  entries(): [string, Value][] {
    return [...this.#slots].flatMap(([name, { value }]) => (value ? [[name, value.value] as [string, Value]] : []));
  }
}

export interface Scope {
  names: Namespace;
  /** The enclosing function's scope, or the module's. A module has none. */
  parent?: Scope;
  isComprehension?: boolean;
  /** Names that `global` or `nonlocal` have given to another scope. */
  elsewhere?: Map<string, Scope>;
  /** Of a module: the libraries that it has imported `*` from. */
  stars?: string[];
  /** Of a module: its package, for relative imports. */
  package?: string;
  /** Of a class's body, which its methods do not see: the names that it has annotated, in order, and the names in each annotation. */
  annotated?: Map<string, readonly string[]>;
  /** Of a class's body: the functions defined there, whatever their decorators made of them. */
  methods?: { owner?: Value }[];
}

export function capture(scope: Scope | undefined): void {
  for (; scope; scope = scope.parent) scope.names.isCaptured = true;
}

export const moduleScopeOf = (scope: Scope): Scope => (scope.parent ? moduleScopeOf(scope.parent) : scope);

/** Where `return`, `break` or `continue` goes. */
export interface Exit {
  junction: Junction;
  /** How many of the frame's `finalizers` lie outside it. */
  depth: number;
}

/** One running call, or a module's top level. */
export interface Frame {
  scope: Scope;
  source: Source;
  /** The open `finally` blocks, outermost first. */
  finalizers: (() => void)[];
  returns?: Exit & { values: Value[] };
  loop?: { break: Exit; continue: Exit };
  /** It is in a short `try` whose handlers only supply another value. */
  hasFallback?: boolean;
  /** In a short `try` that goes on after an error, which is how code asks whether something is there. */
  isProbing?: boolean;
  onYield?: (value: Value) => void;
  /** For `super()`: the class that defined the running method, and its first argument. */
  method?: { owner: Value; self: Value };
}
