import { hole } from '../holes.ts';
import type { Site } from '../sites.ts';
import type { Call } from './call.ts';
import type { Interpreter } from './interpreter.ts';
import { PyObject, taintOf, type Items, type Value } from './values.ts';

const nameOf = (path: string) => path.replace(/^\*\./, '');

function moduleOf(path: string): { module?: string } {
  const [root = ''] = path.split('()');
  return root.includes('.') && !root.startsWith('*') ? { module: root.slice(0, root.indexOf('.')) } : {};
}

/**
 * Anything that is not the owner's code, by its dotted path: `requests`, `requests.Session`, `requests.Session().get`.
 * The libraries say what calling it does. If they do not, that is unknown.
 */
export class External extends PyObject {
  readonly type = 'external';
  readonly path: string;
  /** The object that it is a member of, however far down. */
  readonly self?: Value;
  /** The call that made it, where it is a library's object such as a client. */
  readonly made?: Call;

  constructor(path: string, { self, made }: { self?: Value; made?: Call } = {}) {
    super();
    this.path = path;
    this.self = self;
    this.made = made;
    this.taint = made ? taintOf(self ?? null, ...made.values) : taintOf(self ?? null);
  }

  override truth(): boolean | undefined {
    return this.made ? true : undefined;
  }

  override attribute(py: Interpreter, name: string): Value {
    return py.member(py.libraries.pathOf(this.path, name), this.made ? this : this.self);
  }

  /** A function or a constant is not looked into. */
  override mayHave(py: Interpreter): boolean {
    return this.made !== undefined || this.path.includes('()') || !py.libraries.modelOf(this.path);
  }

  override setAttribute(py: Interpreter, name: string, value: Value): void {
    py.patches.set(`${this.path}.${name}`, value);
    py.escape(value);
  }

  override call(call: Call): Value {
    const { py } = call;
    const model = py.libraries.modelOf(this.path);
    if (model) return py.apply(model, call.of(this.self, this.path));
    py.recorder.unknown(`calls ${nameOf(this.path)}, which is not known`, moduleOf(this.path));
    return new Unexplained(this.path, py.recorder.site);
  }

  override item(py: Interpreter, key: Value): Value {
    return this.#special(py, '__getitem__', key) ?? this.#part();
  }

  override setItem(py: Interpreter, key: Value, value: Value): void {
    py.call(this.attribute(py, '__setitem__'), { args: [key, value] });
  }

  override items(py: Interpreter): Items {
    const iterator = this.#special(py, '__iter__');
    return iterator === undefined ? { known: [], rest: this.#part() } : py.items(iterator);
  }

  override text(): string {
    return hole(this.taint);
  }

  override merge(other: PyObject): PyObject | undefined {
    const same =
      other instanceof External && other.path === this.path && other.self === this.self && other.made === this.made;
    return same && other.constructor === this.constructor ? this : undefined;
  }

  #special(py: Interpreter, name: string, ...args: Value[]): Value | undefined {
    py.flow.mayRaise();
    return py.libraries.lists(`${this.path}.${name}`) ? py.call(this.attribute(py, name), { args }) : undefined;
  }

  #part(): External {
    return new External(`${this.path}.__getitem__()`, { self: this.self });
  }
}

/** What an unknown call gave, and all that is found from it. Each further line that calls any of that is one effect. */
class Unexplained extends External {
  readonly #callee: string;
  readonly #site: Site;

  constructor(callee: string, site: Site) {
    super(`${callee}()`);
    this.#callee = callee;
    this.#site = site;
  }

  override attribute(): Value {
    return this;
  }

  override setAttribute(py: Interpreter, _name: string, value: Value): void {
    py.escape(value);
  }

  override call({ py }: Call): Value {
    const [here, there] = [py.recorder.site, this.#site];
    if (here.source === there.source && here.line === there.line && here.vouched === there.vouched) py.flow.mayRaise();
    else py.recorder.unknown(`uses the result of ${nameOf(this.#callee)}, which is not known`, moduleOf(this.#callee));
    return this;
  }

  override item(py: Interpreter): Value {
    py.flow.mayRaise();
    return this;
  }

  override items(py: Interpreter): Items {
    return { known: [], rest: this.item(py) };
  }
}

/** A function that a library's model makes up, such as the wrapper that a decorator returns. */
export class Native extends PyObject {
  readonly type = 'function';
  override readonly call: (call: Call) => Value;
  /** In a class, it is given the instance, as a function of the owner's is. */
  readonly isMethod: boolean;

  constructor(call: (call: Call) => Value, { isMethod = false } = {}) {
    super();
    this.isMethod = isMethod;
    this.call = call;
  }
}
