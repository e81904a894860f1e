import type { Call } from '../../python/call.ts';
import { Descriptor, Instance, PyClass } from '../../python/classes.ts';
import { Dict, list, Sequence, tuple, valuesIn } from '../../python/containers.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { Namespace } from '../../python/scope.ts';
import { derive, plain, truthOf, type Value } from '../../python/values.ts';
import { inert, property, takingAny, type Library, type Model } from '../library.ts';
import { Method, namespaceOf } from './classes.ts';
import { shallowCopy } from './functional.ts';
import { isKnownText } from './known.ts';

// Classes whose annotated names are their constructor's arguments: dataclasses and named tuples.

/** What `dataclasses.field` or `pydantic.Field` was given. */
export class Field extends Descriptor {
  readonly given: Call;

  constructor(given: Call) {
    const [factory, value = plain()] = [given.arg(-1, 'default_factory'), given.arg(0, 'default')];
    super(() => (factory ? given.py.call(factory, {}) : value));
    this.given = given;
  }
}

/** The dotted names in a field's annotation. */
export const annotationOf = (type: PyClass, name: string): readonly string[] =>
  type.order.map(({ annotations }) => annotations.get(name)).find(Boolean) ?? [];

const mentions = (type: PyClass, name: string, word: string) =>
  annotationOf(type, name).some((one) => one.split('.').at(-1) === word);

export const fieldsOf = (type: PyClass): string[] =>
  type.fields.filter((name) => !mentions(type, name, 'ClassVar') && !mentions(type, name, 'KW_ONLY'));

export function declarationOf(type: PyClass, name: string): Call | undefined {
  const declared = type.order.map(({ names }) => names.get(name)).find(Boolean)?.value;
  return declared instanceof Field ? declared.given : undefined;
}

/** The argument for a field, or its default where that may be used. */
export function valueFor(self: Instance, call: Call, position: number, name: string): Value {
  const isGiven = (position >= 0 && position < call.args.length) || call.keywords.has(name);
  const candidates = [call.arg(position, name), isGiven ? undefined : self.of.find(name, self)];
  return join(...candidates.filter((one) => one !== undefined));
}

/** Gives a class an `__init__`. */
export function initialiseWith(type: PyClass, fill: (self: Instance, call: Call) => void): void {
  const init = (call: Call) => {
    const [self, ...args] = call.args;
    if (self instanceof Instance) fill(self, call.with({ args }));
    return null;
  };
  type.isRecord = true;
  type.names.set('__init__', new Method(init));
}

function dataclass(call: Call): Value {
  const [{ py }, type] = [call, call.args[0]];
  if (type === undefined) return py.native((later) => dataclass(call.with({ args: later.args })));
  if (!(type instanceof PyClass) || type.names.get('__init__') || call.keywords.get('init') === false) return type;
  const has = (name: string, option: string) =>
    truthOf(declarationOf(type, name)?.keywords.get(option) ?? option === 'init');
  const fields = fieldsOf(type);
  const positional = fields.filter((name) => has(name, 'init') && !has(name, 'kw_only'));
  initialiseWith(type, (self, given) => {
    for (const name of fields) self.names.set(name, valueFor(self, given, positional.indexOf(name), name));
    const extra = fields.filter((name) => mentions(type, name, 'InitVar')).map((name) => self.attribute(py, name));
    const hook = self.of.find('__post_init__', self);
    if (hook) py.call(hook, { args: extra });
  });
  return type;
}

/** Its fields, with those of records inside it as dicts too if it is `deep`. */
export function asDict(py: Interpreter, record: Value, deep = true): Value {
  const inner = (value: Value): Value => (deep ? py.budget.nested(() => asDict(py, value)) : value);
  return py.either([record], (one) => {
    if (one instanceof Instance && one.of.isRecord)
      return new Dict(
        py,
        fieldsOf(one.of).map((name) => [name, inner(one.attribute(py, name))]),
      );
    if (!(one instanceof Sequence)) return shallowCopy(py, one);
    const { known, rest } = one.items();
    return new Sequence(py, one.type, { known: known.map(inner), rest: rest === undefined ? undefined : inner(rest) });
  });
}

function replaced(call: Call, record: Value = null): Value {
  const { py, keywords, moreKeywords } = call;
  if (!(record instanceof Instance)) return derive(record, ...call.values);
  const kept = fieldsOf(record.of).map((name) => {
    const value = record.attribute(py, name);
    return [name, moreKeywords === undefined ? value : join(value, moreKeywords)] as const;
  });
  return py.call(record.of, { keywords: new Map([...kept, ...keywords]) });
}

const namedTuple: Model = (call) => {
  const { py } = call;
  const given = call.arg(1, 'field_names', 'fields') ?? null;
  const items = isKnownText(given) ? { known: given.split(/[\s,]+/).filter(Boolean) } : py.items(given);
  const names = valuesIn(items).map((one) => (one instanceof Sequence ? py.item(one, 0) : one));
  if (items.rest !== undefined || !names.every(isKnownText))
    return py.native(takingAny((made) => derive(...made.values, ...call.values)));
  const type = new PyClass(
    call.text(0, 'typename') ?? '',
    new Namespace(py.flow),
    [py.member('typing.NamedTuple')],
    new Map(names.map((name) => [name, []])),
  );
  const defaults = py.items(call.arg(-1, 'defaults') ?? '').known;
  for (const [index, value] of defaults.entries()) type.names.set(names.at(index - defaults.length) ?? '', value);
  type.isRecord = true;
  return type;
};

const typeOf = (value: Value = null) =>
  value instanceof Instance ? value.of : value instanceof PyClass ? value : undefined;

export const RECORDS: Library = {
  'dataclasses.dataclass': dataclass,
  'dataclasses.field': takingAny((call) => new Field(call)),
  'dataclasses.asdict': (call) => asDict(call.py, call.arg(0, 'obj') ?? null),
  'dataclasses.astuple': (call) => new Sequence(call.py, 'tuple', call.py.items(call.arg(0, 'obj') ?? null)),
  '{dataclasses,copy}.replace': (call) => replaced(call, call.arg(0)),
  'dataclasses.fields': ({ py, args: [record] }) => {
    const type = typeOf(record);
    const describe = (name: string) =>
      namespaceOf(py, [
        ['name', name],
        ...['type', 'default', 'default_factory', 'metadata', 'init'].map(
          (key) => [key, derive(type?.names.get(name)?.value ?? null)] as const,
        ),
      ]);
    return type ? list(py, fieldsOf(type).map(describe)) : plain();
  },
  'dataclasses.{is_dataclass,FrozenInstanceError}': inert,
  '{collections.namedtuple,typing.NamedTuple}': namedTuple,
  'typing.NamedTuple.__init_subclass__': ({ args: [type] }) => {
    if (type instanceof PyClass) type.isRecord = true;
    return null;
  },
  'typing.NamedTuple()._asdict': ({ py, self = null }) => asDict(py, self, false),
  'typing.NamedTuple()._replace': (call) => replaced(call, call.self),
  'typing.NamedTuple()._make': ({ py, self = null, args: [values = null] }) => {
    const { known, rest } = py.items(values);
    return py.call(typeOf(self) ?? null, { args: known, moreArgs: rest });
  },
  'typing.NamedTuple()._fields': property((py, self) => tuple(py, typeOf(self)?.fields ?? [])),
};
