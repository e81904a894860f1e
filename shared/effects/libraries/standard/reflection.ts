import { HOLES } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Instance, PyClass } from '../../python/classes.ts';
import { Dict, Sequence, valuesIn } from '../../python/containers.ts';
import { External } from '../../python/external.ts';
import { Module } from '../../python/imports.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { moduleScopeOf, type Namespace } from '../../python/scope.ts';
import { Data, distinct, plain, PyObject, taintOf, type Items, type Value } from '../../python/values.ts';
import { inert, type Library } from '../library.ts';
import { isKnownText } from './known.ts';

// The built-ins by which code looks at its own values and variables.

/** The built-in type that a value surely has. */
function typeOf(value: Value): string | undefined {
  // A bare hole may stand for a value of any type.
  if (typeof value === 'string') return value && !value.replace(HOLES, '') ? undefined : 'str';
  if (!(value instanceof PyObject)) return value === null ? 'NoneType' : typeof value === 'number' ? 'int' : 'bool';
  return value instanceof Sequence || value instanceof Dict ? value.type : undefined;
}

const SCALARS = new Set(['str', 'int', 'bool', 'float', 'bytes', 'NoneType']);
const BUILT_IN_TYPES = new Set([...SCALARS, 'list', 'tuple', 'set', 'dict']);
/** Libraries whose classes no built-in value belongs to. */
const OWN_TYPES = /^(pyspark|pandas|pathlib|datetime|decimal|delta)\./;

function isInstance(value: Value, type: Value): boolean | undefined {
  if (type instanceof Sequence) {
    const answers = valuesIn(type.items()).map((one) => isInstance(value, one));
    return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
  }
  const own = typeOf(value);
  if (type instanceof PyClass) {
    if (value instanceof Instance && value.of.order.includes(type)) return true;
    // A protocol or an abstract class may claim values that do not derive from it.
    const isClosed = !type.foreign.some((base) => base instanceof External && base.path === 'typing.Protocol');
    return isClosed && (value instanceof Instance || SCALARS.has(own ?? '')) ? false : undefined;
  }
  if (!(type instanceof External)) return undefined;
  if (value instanceof Instance)
    return value.of.foreign.length === 0 && BUILT_IN_TYPES.has(type.path) ? false : undefined;
  if (own === undefined) return undefined;
  if (own === type.path || (own === 'bool' && type.path === 'int')) return true;
  return BUILT_IN_TYPES.has(type.path) || (SCALARS.has(own) && OWN_TYPES.test(type.path)) ? false : undefined;
}

/** Whether it has this attribute, where that is sure. */
function has(py: Interpreter, owner: Value, name: Value): boolean | undefined {
  if (!isKnownText(name) || name.startsWith('__')) return undefined;
  if (owner === null) return false;
  if (owner instanceof Module) return owner.scope.names.get(name)?.sure || undefined;
  if (!(owner instanceof Instance)) return undefined;
  const isSure = [owner, ...owner.of.order].some(({ names }) => names.get(name)?.sure);
  return isSure || (owner.mayHave(py, name) ? undefined : false);
}

/** A field of plain data, or any of its methods. */
class AnyMember extends Data {
  override call(call: Call): Value {
    call.py.recorder.unknown('calls a method whose name cannot be worked out');
    return super.call(call);
  }
}

export function getAttribute(py: Interpreter, owner: Value, name: Value, fallback?: Value): Value {
  const fallbacks = fallback === undefined ? [] : [fallback];
  if (!isKnownText(name)) {
    py.dependsOn(name);
    const hasOnlyFields =
      owner instanceof Instance && owner.of.order.every(({ names }) => names.entries().length === 0);
    if (hasOnlyFields && owner.of.foreign.length === 0) return join(...owner.parts().map(distinct), ...fallbacks);
    if (owner instanceof Data && owner.holds.size === 0) return join(new AnyMember(taintOf(owner, name)), ...fallbacks);
    return join(new External('getattr()', { self: plain(owner, name) }), ...fallbacks);
  }
  const isThere = has(py, owner, name);
  if (isThere === false && fallback !== undefined) return fallback;
  return join(py.attribute(owner, name), ...(isThere ? [] : fallbacks));
}

/** `globals()`, through which code can also bind a variable. */
class Variables extends Dict {
  readonly #names: Namespace;

  constructor(py: Interpreter, names: Namespace, isOpen: boolean) {
    super(py);
    this.#names = names;
    const known = new Map(names.entries().map(([name]) => [name, names.get(name)!]));
    // A notebook's are also `spark`, `dbutils` and whatever else the runtime has put there.
    for (const name of isOpen ? ['spark', 'dbutils', 'sc', 'sqlContext', 'display', 'displayHTML'] : [])
      if (!known.has(name)) known.set(name, { value: py.member(name), sure: false });
    this.slot.set({ known });
  }

  override setItem(py: Interpreter, key: Value, value: Value): void {
    super.setItem(py, key, value);
    if (isKnownText(key)) this.#names.set(key, value);
    else py.recorder.unknown('sets a variable whose name cannot be worked out');
  }

  override deleteItem(py: Interpreter, key: Value): void {
    super.deleteItem(py, key);
    if (isKnownText(key)) this.#names.set(key, undefined);
  }

  override update(py: Interpreter, other: Value): void {
    py.each(other, (key) => py.setItem(this, key, py.item(other, key)));
  }
}

const globals = ({ py }: Call) => new Variables(py, moduleScopeOf(py.frame.scope).names, true);

function locals(call: Call): Value {
  const { py } = call;
  let { scope } = py.frame;
  while (scope.isComprehension) scope = scope.parent!;
  if (!scope.parent) return globals(call);
  // To change a function's does not change its variables.
  const copy = new Dict(py);
  copy.slot.set(new Variables(py, scope.names, false).slot.value);
  return copy;
}

/** A frame, or anything found from one. Its variables could be anything, so to call one is unknown. */
class Frame extends Data {
  override attribute(_py: Interpreter, name: string): Value {
    return /^f_(globals|locals|builtins)$/.test(name) ? new External(`frame.${name}`) : new Frame();
  }

  override item(): Value {
    return new Frame();
  }

  override items(): Items {
    return { known: [], rest: new Frame() };
  }

  override merge(other: PyObject): PyObject | undefined {
    return other instanceof Frame ? this : undefined;
  }
}

export const REFLECTION: Library = {
  '{inspect.currentframe,inspect.stack,inspect.getouterframes,sys._getframe}': () => new Frame(),
  'inspect.{signature,getfullargspec,getfile,getsourcefile,getsource,getframeinfo,getdoc}': inert,
  'inspect.is{function,class,method,module,coroutinefunction,generator,abstract}': inert,
  isinstance: (call) => isInstance(call.arg(0) ?? null, call.arg(1) ?? null) ?? new Data(),
  hasattr: (call) => has(call.py, call.arg(0) ?? null, call.arg(1) ?? null) ?? new Data(),
  getattr: (call) => getAttribute(call.py, call.arg(0) ?? null, call.arg(1) ?? null, call.arg(2)),
  '{setattr,object.__setattr__,object().__setattr__}': (call) => {
    const [owner = null, name = null, value = null] = call.args.length === 2 ? [call.self, ...call.args] : call.args;
    call.py.setAttribute(owner, call.py.text(name), value);
    return null;
  },
  delattr: (call) => (call.py.setAttribute(call.arg(0) ?? null, call.text(1) ?? '', new Data()), null),
  type: (call) => {
    const value = call.arg(0) ?? null;
    if (call.args.length > 1) return call.py.call(new External('type with bases'), call);
    if (value instanceof Instance) return value.of;
    const own = typeOf(value);
    return own && own !== 'NoneType' ? call.py.member(own) : new Data();
  },
  globals,
  locals,
  vars: (call) => {
    const owner = call.arg(0);
    if (owner instanceof Module) return new Variables(call.py, owner.scope.names, false);
    return owner === undefined ? locals(call) : call.py.attribute(owner, '__dict__');
  },
};
