import type { Statement } from './ast.ts';
import type { Call } from './call.ts';
import { Dict, tuple } from './containers.ts';
import { evaluate } from './expressions.ts';
import { External, Native } from './external.ts';
import { Bound, PyFunction } from './functions.ts';
import type { Interpreter } from './interpreter.ts';
import { join } from './join.ts';
import { Namespace } from './scope.ts';
import { execute } from './statements.ts';
import { Data, derive, optionsOf, plain, PyObject, type Items, type Value } from './values.ts';

/** A class attribute that is worked out when it is asked for: `property`, `classmethod`, a dataclass's `field`. */
export class Descriptor extends PyObject {
  readonly type = 'property';
  readonly get: (owner: PyClass, instance?: Instance) => Value;
  /** A property's setter. */
  set?: Value;

  constructor(get: Descriptor['get']) {
    super();
    this.get = get;
  }
}

/** A class of the owner's. */
export class PyClass extends PyObject {
  readonly type = 'type';
  readonly name: string;
  readonly names: Namespace;
  /** Itself and the owner's classes that it derives from, in the order that Python searches them. */
  readonly order: readonly PyClass[];
  /** The bases that are not the owner's. A library can list `.__init_subclass__` for one, to be given the class. */
  readonly foreign: readonly Value[];
  /** The names that it and its bases have annotated. */
  readonly fields: readonly string[];
  /** The dotted names in each annotation of its own body. */
  readonly annotations: ReadonlyMap<string, readonly string[]>;
  /** Its `fields` are its constructor's arguments, as in a dataclass. */
  isRecord: boolean;
  /** Set for an enum. */
  members?: Instance[];

  constructor(name: string, names: Namespace, bases: readonly Value[], annotated: PyClass['annotations']) {
    super();
    const own = bases.filter((base) => base instanceof PyClass);
    this.name = name;
    this.names = names;
    // A shared base comes after every class that derives from it.
    this.order = [this, ...[...new Set(own.flatMap(({ order }) => order).reverse())].reverse()];
    this.foreign = bases.flatMap((base) => (base instanceof PyClass ? base.foreign : [base]));
    this.fields = [...new Set([...own.flatMap(({ fields }) => fields), ...annotated.keys()])];
    this.annotations = annotated;
    this.isRecord = own.some(({ isRecord }) => isRecord);
  }

  override get isConstant(): boolean {
    return true;
  }

  override truth(): boolean {
    return true;
  }

  /** The attribute as `instance` sees it, or as the class does, searching from the class that follows `after`. */
  find(name: string, instance?: Instance, after?: Value): Value | undefined {
    const search = (index: number): Value | undefined => this.order[index]?.names.lookup(name, () => search(index + 1));
    const found = search(this.order.indexOf(after as PyClass) + 1);
    const bind = (one: Value) =>
      one instanceof Descriptor
        ? one.get(this, instance)
        : instance && isMethod(one)
          ? new Bound(one, [instance])
          : one;
    return found === undefined ? undefined : join(...optionsOf(found).map(bind));
  }

  /** An attribute that only a base from a library can have. */
  inherited(py: Interpreter, name: string, self: Value): Value {
    const bases = this.foreign.filter((base) => !(base instanceof External && IDLE_BASES.has(base.path)));
    if (bases.length > 0)
      return py.either(bases, (base) =>
        base instanceof External ? py.member(`${base.path}().${name}`, self) : derive(self),
      );
    py.flow.mayRaise();
    return name.startsWith('__') ? new Data() : new External(`${this.name}.${name}`);
  }

  override mayHave(_py: Interpreter, name: string): boolean {
    return this.order.some(({ names }) => names.get(name));
  }

  override attribute(py: Interpreter, name: string): Value {
    if (name === '__name__' || name === '__qualname__') return this.name;
    if (name === '__subclasses__')
      return py.native(() => (py.recorder.unknown('looks for the subclasses of a class'), new Data()));
    return this.find(name) ?? this.inherited(py, name, this);
  }

  override setAttribute(_py: Interpreter, name: string, value: Value): void {
    this.names.set(name, value);
  }

  override item(py: Interpreter, key: Value): Value {
    return this.members ? this.#member(py, 'name', key) : this;
  }

  override items(py: Interpreter): Items {
    return this.members ? { known: this.members } : super.items(py);
  }

  override call(call: Call): Value {
    const { py } = call;
    if (this.members) return this.#member(py, 'value', call.arg(0) ?? null);
    const create = this.find('__new__');
    const instance = new Instance(py, this);
    const made = create === undefined ? instance : py.call(create, call.with({ args: [this, ...call.args] }));
    return py.either([made], (one) => (one instanceof Instance ? one.initialise(call) : one));
  }

  #member(py: Interpreter, by: 'name' | 'value', wanted: Value): Value {
    const fits = this.members!.filter((one) => one === wanted || py.equal(one.attribute(py, by), wanted) !== false);
    if (fits.length !== 1) py.flow.mayRaise();
    return join(...fits);
  }
}

/** Bases that add no behaviour. */
const IDLE_BASES = new Set(['object', 'abc.ABC', 'typing.Generic', 'typing.Protocol']);

/** What a decorator from a library makes of a method is a method too. */
const isMethod = (value: Value) =>
  value instanceof PyFunction ||
  (value instanceof Native && value.isMethod) ||
  (value instanceof Data && [...value.holds].some((one) => one instanceof PyFunction));

/** The interpreter calls these where Python does. Any other special method is taken to run when its object is made. */
const FOLLOWED =
  /^__(init|new|post_init|call|enter|exit|aenter|aexit|getitem|setitem|delitem|getattr|iter|str|init_subclass)__$/;

export class Instance extends PyObject {
  readonly type = 'instance';
  readonly of: PyClass;
  readonly names: Namespace;
  readonly #isConstant: boolean;

  constructor(py: Interpreter, of: PyClass, isConstant = false) {
    super();
    this.of = of;
    this.names = new Namespace(py.flow);
    this.#isConstant = isConstant;
  }

  override get isConstant(): boolean {
    return this.#isConstant;
  }

  initialise(call: Call): this {
    const { py } = call;
    const { of } = this;
    const init = of.find('__init__', this);
    if (init !== undefined) py.call(init, call);
    else if (of.isRecord) this.#fill(call);
    else py.call(of.inherited(py, '__init__', this), call);

    // A library may call any method of a class that derives from one of its own.
    const isExtension = of.foreign.some(
      (base) => !(base instanceof External && (IDLE_BASES.has(base.path) || of.isRecord)),
    );
    const names = new Set(of.order.flatMap((one) => one.names.entries().map(([name]) => name)));
    for (const name of py.initialising.has(of) ? [] : names) {
      if (FOLLOWED.test(name) || !(isExtension || /^__\w+__$/.test(name))) continue;
      py.initialising.add(of);
      py.escape(of.find(name, this)!);
      py.initialising.delete(of);
    }
    return this;
  }

  #fill(call: Call): void {
    const { py } = call;
    for (const [position, name] of this.of.fields.entries()) {
      const isGiven = position < call.args.length || call.keywords.has(name);
      const candidates = [call.arg(position, name), isGiven ? undefined : this.of.find(name, this)];
      this.names.set(name, join(...candidates.filter((one) => one !== undefined)));
    }
    for (const name of ['__post_init__', 'model_post_init']) this.#special(py, name);
  }

  override parts(): readonly Value[] {
    return this.names.values();
  }

  override mayHave(py: Interpreter, name: string): boolean {
    const isOpen = this.of.foreign.length > 0 || this.of.mayHave(py, '__getattr__');
    return isOpen || this.names.get(name) !== undefined || this.of.mayHave(py, name);
  }

  override attribute(py: Interpreter, name: string): Value {
    if (name === '__class__') return this.of;
    if (name === '__dict__') return new Attributes(py, this);
    const found = this.names.lookup(name, () => this.of.find(name, this));
    if (found !== undefined) return found;
    const dynamic = this.#special(py, '__getattr__', name);
    return dynamic === undefined ? this.of.inherited(py, name, this) : dynamic;
  }

  override setAttribute(py: Interpreter, name: string, value: Value): void {
    const declared = this.of.order.map(({ names }) => names.get(name)?.value).find((one) => one !== undefined);
    if (declared instanceof Descriptor && declared.set) py.call(declared.set, { args: [this, value] });
    else this.names.set(name, value);
  }

  override call(call: Call): Value {
    return call.py.call(this.of.find('__call__', this) ?? plain(this), call);
  }

  override item(py: Interpreter, key: Value): Value {
    const own = this.#special(py, '__getitem__', key);
    return own !== undefined ? own : this.of.isRecord ? py.item(tuple(py, this.parts()), key) : super.item(py, key);
  }

  override setItem(py: Interpreter, key: Value, value: Value): void {
    if (this.#special(py, '__setitem__', key, value) === undefined) super.setItem(py, key, value);
  }

  override items(py: Interpreter): Items {
    const iterator = this.#special(py, '__iter__');
    if (iterator === this) return { known: [], rest: this.#special(py, '__next__') };
    if (iterator !== undefined) return py.items(iterator);
    return this.of.isRecord ? { known: this.parts() } : super.items(py);
  }

  override truth(): boolean | undefined {
    const decides = this.of.order.some(({ names }) => names.get('__bool__') ?? names.get('__len__'));
    return decides || (this.of.foreign.length > 0 && !this.of.isRecord) ? undefined : true;
  }

  override text(py: Interpreter): string {
    const own = this.#special(py, '__str__');
    return own === undefined ? super.text(py) : py.text(own);
  }

  override operate(py: Interpreter, operator: string, other: Value | undefined, reflected: boolean): Value | undefined {
    if (other === undefined) return undefined;
    // An enum that derives from `str` equals its value, and any other does not.
    const isText =
      this.isConstant &&
      this.of.foreign.some((base) => base instanceof External && /^(str|int|enum\.(Str|Int)Enum)$/.test(base.path));
    if (isText && !(other instanceof Instance))
      return py.operate(
        operator,
        ...((reflected ? [other, this.attribute(py, 'value')] : [this.attribute(py, 'value'), other]) as [
          Value,
          Value,
        ]),
      );
    return undefined;
  }

  override enter(py: Interpreter, body: (value: Value) => void): void {
    const value = this.#special(py, '__enter__') ?? this.#special(py, '__aenter__') ?? this;
    const leave = () =>
      ['__exit__', '__aexit__'].map((name) => this.#special(py, name, new Data(), new Data(), new Data()));
    // Its `__exit__` may swallow an exception.
    py.withCleanup(
      () =>
        py.flow.attempt(
          () => body(value),
          () => {},
          () => {},
        ),
      leave,
    );
  }

  #special(py: Interpreter, name: string, ...args: Value[]): Value | undefined {
    const method = this.of.find(name, this);
    return method === undefined ? undefined : py.call(method, { args });
  }
}

/** An object's `__dict__`, through which code can also set its attributes. */
class Attributes extends Dict {
  readonly #instance: Instance;

  constructor(py: Interpreter, instance: Instance) {
    super(py, instance.names.entries());
    this.#instance = instance;
  }

  override setItem(py: Interpreter, key: Value, value: Value): void {
    super.setItem(py, key, value);
    py.setAttribute(this.#instance, py.text(key), value);
  }

  override update(py: Interpreter, other: Value): void {
    py.each(other, (key) => this.setItem(py, key, py.item(other, key)));
  }
}

/** What `super()` gives. */
export class Super extends PyObject {
  readonly type = 'super';
  readonly #owner: Value;
  readonly #self: Value;

  constructor(owner: Value, self: Value) {
    super();
    this.#owner = owner;
    this.#self = self;
  }

  override attribute(py: Interpreter, name: string): Value {
    return py.either([this.#self], (self) => {
      const instance = self instanceof Instance ? self : undefined;
      const type = instance?.of ?? self;
      if (!(type instanceof PyClass)) return new External(`super().${name}`);
      const found = type.find(name, instance, this.#owner);
      if (found !== undefined) return found;
      return name === '__new__' ? py.native(() => new Instance(py, type)) : type.inherited(py, name, self);
    });
  }
}

export function defineClass(py: Interpreter, { name, bases, keywords, body }: Statement & { kind: 'class' }): PyClass {
  const parents = bases.map((base) => evaluate(py, base.kind === 'subscript' ? base.value : base));
  const { scope } = py.frame;
  const inner = {
    names: new Namespace(py.flow),
    parent: scope.annotated ? scope.parent : scope,
    annotated: new Map<string, readonly string[]>(),
    methods: [] as PyFunction[],
  };
  py.within({ scope: inner, source: py.frame.source, finalizers: [] }, () => execute(py, body));
  const type = new PyClass(name, inner.names, parents, inner.annotated);
  for (const method of inner.methods) method.owner = type;

  for (const { name: keyword, value } of keywords) {
    const given = evaluate(py, value);
    if (keyword === 'metaclass' && !(given instanceof External && given.path === 'abc.ABCMeta'))
      py.recorder.unknown('defines a class with a metaclass');
  }
  const hook = type.find('__init_subclass__', undefined, type);
  if (hook instanceof PyFunction) py.call(hook, { args: [type], moreKeywords: new Data() });
  for (const base of type.foreign) {
    const path = base instanceof External && `${base.path}.__init_subclass__`;
    if (path && py.libraries.lists(path)) py.call(py.member(path), { args: [type] });
  }
  return type;
}
