import type { Source } from '../sites.ts';
import type { FunctionDefinition } from './ast.ts';
import type { Call } from './call.ts';
import { collect, Dict, Sequence } from './containers.ts';
import { evaluate } from './expressions.ts';
import type { Interpreter } from './interpreter.ts';
import { join, widen } from './join.ts';
import { capture, Namespace, type Frame, type Scope } from './scope.ts';
import { execute } from './statements.ts';
import { Data, derive, PyObject, type Items, type Value } from './values.ts';

/** How often a function may call itself under a condition that is unknown. The last time, its arguments are too. */
const MAX_UNSURE_RECURSION = 2;

/** A function of the owner's. */
export class PyFunction extends PyObject {
  readonly type = 'function';
  readonly definition: FunctionDefinition;
  /** The class in whose body it was defined. */
  owner?: Value;
  readonly #scope: Scope;
  readonly #source: Source;
  readonly #vouched: boolean;
  readonly defaults = new Map<string, Value>();
  readonly #attributes: Namespace;

  constructor(py: Interpreter, definition: FunctionDefinition) {
    super();
    const { scope, source } = py.frame;
    this.definition = definition;
    this.#scope = scope.annotated ? scope.parent! : scope;
    capture(scope);
    scope.methods?.push(this);
    this.#source = source;
    this.#vouched = py.recorder.site.vouched;
    this.#attributes = new Namespace(py.flow);
    for (const { name, default: value } of definition.parameters)
      if (value) this.defaults.set(name, evaluate(py, value));
  }

  override get isConstant(): boolean {
    return true;
  }

  override truth(): boolean {
    return true;
  }

  override attribute(_py: Interpreter, name: string): Value {
    return this.#attributes.lookup(name, () => (name === '__name__' ? this.definition.name : undefined)) ?? new Data();
  }

  override setAttribute(_py: Interpreter, name: string, value: Value): void {
    this.#attributes.set(name, value);
  }

  override call(call: Call): Value {
    const { py } = call;
    const open = py.calls.filter(({ definition }) => definition === this.definition);
    const unsure = open.filter(({ otherPaths }, index) => otherPaths < (open[index + 1] ?? py.flow).otherPaths).length;
    // A decorator's wrapper is one definition for every function that it wraps.
    const recurs = open.some(({ callee }) => callee === this);
    if (recurs && unsure > MAX_UNSURE_RECURSION) return derive(...call.values);
    const names = this.#bind(call);
    if (recurs && unsure === MAX_UNSURE_RECURSION)
      for (const [name, value] of names.entries())
        if (!(value instanceof PyObject) && value !== open.at(-1)!.names.get(name)?.value)
          names.set(name, widen([value, new Data()]));
    const method = this.owner === undefined ? undefined : { owner: this.owner, self: call.args[0] ?? null };
    const run = (onYield?: Frame['onYield']) => this.#run(py, names, { method, onYield });
    return this.definition.isGenerator ? new Generator(py, run) : run();
  }

  #run(py: Interpreter, names: Namespace, more: Pick<Frame, 'method' | 'onYield'>): Value {
    const returns = { junction: py.flow.junction(), depth: 0, values: [] as Value[] };
    const frame = { scope: { names, parent: this.#scope }, source: this.#source, finalizers: [], returns, ...more };
    py.calls.push({ callee: this, definition: this.definition, names, otherPaths: py.flow.otherPaths });
    py.within(frame, () => execute(py, this.definition.body), this.#vouched);
    py.calls.pop();
    // A generator's body may be followed again.
    if (!this.definition.isGenerator) names.end();
    if (py.flow.alive) returns.values.push(null);
    returns.junction.close();
    return join(...returns.values);
  }

  #bind(call: Call): Namespace {
    const { py, args, moreArgs, moreKeywords } = call;
    const names = new Namespace(py.flow);
    const keywords = new Map(call.keywords);
    let position = 0;
    for (const { name, kind } of this.definition.parameters) {
      if (kind === 'args') {
        names.set(name, new Sequence(py, 'tuple', { known: args.slice(position), rest: moreArgs }));
      } else if (kind === 'kwargs') {
        names.set(
          name,
          new Dict(py, keywords, moreKeywords === undefined ? undefined : { key: new Data(), value: moreKeywords }),
        );
      } else if (kind === 'positional' && position < args.length) {
        names.set(name, args[position++]);
      } else if (keywords.has(name)) {
        names.set(name, keywords.get(name));
        keywords.delete(name);
      } else {
        const candidates = [this.defaults.get(name), kind === 'positional' ? moreArgs : undefined, moreKeywords];
        names.set(name, join(...candidates.filter((one) => one !== undefined)));
      }
    }
    return names;
  }
}

/** Something callable with its first arguments given: a bound method, or `functools.partial`. */
export class Bound extends PyObject {
  readonly type = 'function';
  readonly #callee: Value;
  readonly #args: readonly Value[];
  readonly #keywords: ReadonlyMap<string, Value>;

  constructor(callee: Value, args: readonly Value[], keywords: ReadonlyMap<string, Value> = new Map()) {
    super();
    this.#callee = callee;
    this.#args = args;
    this.#keywords = keywords;
  }

  override truth(): boolean {
    return true;
  }

  override attribute(py: Interpreter, name: string): Value {
    return py.attribute(this.#callee, name);
  }

  override call(call: Call): Value {
    const keywords = new Map([...this.#keywords, ...call.keywords]);
    return call.py.call(this.#callee, call.with({ args: [...this.#args, ...call.args], keywords }));
  }
}

/** A generator, whose body runs when it is iterated. */
export class Generator extends PyObject {
  readonly type = 'generator';
  readonly run: (onYield: (value: Value) => void) => void;
  /** Made by a generator expression, `map` or `filter`, and so no context manager. */
  readonly isExpression: boolean;

  constructor(py: Interpreter, run: Generator['run'], isExpression = false) {
    super();
    const { site } = py.recorder;
    let isUsed = false;
    this.isExpression = isExpression;
    this.run = (onYield) => {
      isUsed = true;
      run(onYield);
    };
    // It may have gone to something that the reader lost sight of.
    py.task.defer(() => isUsed || py.recorder.at(site, () => py.maybe(() => run(() => {}))));
  }

  override items(py: Interpreter): Items {
    return collect(py, this.run);
  }

  /** As under `contextlib.contextmanager`. */
  override enter(py: Interpreter, body: (value: Value) => void): void {
    this.run(py.inThisFrame(body));
  }
}
