import { isKnown } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Descriptor, Instance, PyClass } from '../../python/classes.ts';
import { Dict, Sequence, valuesIn } from '../../python/containers.ts';
import { External } from '../../python/external.ts';
import { Bound } from '../../python/functions.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { lookup } from '../../python/names.ts';
import { derive, plain, PyObject, type Value } from '../../python/values.ts';
import { inert, takingAny, type Library, type Model } from '../library.ts';
import { shallowCopy } from './functional.ts';
import { identity, isKnownText, perTask } from './known.ts';
import { annotationOf, asDict, Field, fieldsOf, initialiseWith, valueFor } from './records.ts';

// A model's field keeps the value that it is given only where no annotation, alias, validator or setting can change it.

/** A method that Pydantic calls with some fields, or with all of them if it names none. */
class Validator extends Descriptor {
  readonly fields: readonly Value[];
  /** It is given the finished model. */
  readonly isAfter: boolean;

  constructor(method: Value, fields: readonly Value[], isAfter: boolean) {
    super((owner, instance) =>
      method instanceof Descriptor
        ? method.get(owner, instance)
        : new Bound(method, [isAfter ? (instance ?? owner) : owner]),
    );
    this.fields = fields;
    this.isAfter = isAfter;
  }
}

/** What the names in each field's annotation meant where its class was defined. */
const typesOf = perTask(() => new Map<readonly string[], Value[]>());

const NEUTRAL = /^(None|(typing\.)?(Optional|List|Dict|Sequence|Mapping|Any)|list|dict)$/;

function convert(py: Interpreter, value: Value, annotation: readonly string[]): Value {
  const names = annotation.filter((name) => !NEUTRAL.test(name));
  const types = typesOf(py).get(annotation) ?? [];
  const makers = types.filter(
    (one) => one instanceof PyClass || (one instanceof External && one.path === 'pathlib.Path'),
  );
  const isText = names.every((name) => name === 'str') || /^(typing\.)?Literal$/.test(names[0] ?? '');
  const isCollection = annotation.some((name) => /(^|\.)(list|dict|set|tuple|sequence|mapping)$/i.test(name));

  const one = (given: Value, isOuter: boolean): Value =>
    py.either([given], (item) => {
      if (item === null || item instanceof Instance || (isText && !(item instanceof PyObject))) return item;
      if (
        typeof item !== 'string' &&
        !(item instanceof PyObject) &&
        names.join() === (typeof item === 'number' ? 'int' : 'bool')
      )
        return item;
      if (item instanceof Sequence) {
        const { known, rest } = item.items();
        return new Sequence(py, item.type, {
          known: known.map((each) => one(each, false)),
          rest: rest === undefined ? undefined : one(rest, false),
        });
      }
      if (item instanceof Dict && (isText || (isOuter && isCollection))) {
        const copy = shallowCopy(py, item);
        if (!isText) py.each(item, (key) => py.setItem(copy, key, one(py.item(item, key), false)));
        return copy;
      }
      // A name that is not yet defined may be a model with methods of its own.
      if (
        types.some((type) => type instanceof External && !py.libraries.modelOf(type.path) && !type.path.includes('.'))
      )
        return new External('pydantic field()', { self: plain(item) });
      const made = makers.map((type) =>
        type instanceof PyClass && !type.members ? validate(py, type, item) : py.call(type, { args: [item] }),
      );
      const isOneOfThem = made.length > 0 && !(isOuter && isCollection) && makers.length === names.length;
      return isOneOfThem ? join(...made) : isText ? item : derive(item, ...made);
    });
  return py.budget.nested(() => one(value, true));
}

function validate(py: Interpreter, type: Value, data: Value): Value {
  if (data instanceof Instance && data.of === type) return data;
  const { known, rest } = data instanceof Dict ? data.slot.value : { known: [], rest: { value: derive(data) } };
  const keywords = [...known].map(
    ([key, { value, sure }]) => [py.text(key), sure ? value : join(value, plain())] as const,
  );
  return py.call(type, { keywords: new Map(keywords), moreKeywords: rest?.value });
}

/** Whether a model's configuration may rename its fields or change their text. */
function changesValues(py: Interpreter, config: Value): boolean {
  const keys =
    config instanceof PyClass
      ? config.order.flatMap(({ names }) => names.entries().map(([name]) => name))
      : valuesIn(py.items(config));
  return keys.some((key) => !isKnownText(key) || /str_|alias|enum|^fields$/.test(key));
}

function fill(self: Instance, call: Call, isSettings: boolean): void {
  const { py } = call;
  const type = self.of;
  const declared = type.order.flatMap(({ names }) => names.entries());
  const validators = declared.flatMap(([, one]) => (one instanceof Validator ? [one] : []));
  const isConfigured = declared.some(
    ([name, one]) => (name === 'Config' || name === 'model_config') && changesValues(py, one),
  );
  const hasAliases = declared.some(
    ([, one]) => one instanceof Field && [...one.given.keywords.keys()].some((key) => key.endsWith('alias')),
  );
  const anything = () => derive(...call.values);

  const early = validators.filter(({ fields, isAfter }) => fields.length === 0 && !isAfter);
  const changed = early.map((one) => py.call(one.get(type, self), { moreArgs: anything() }));
  for (const name of fieldsOf(type)) {
    const annotation = annotationOf(type, name);
    const isOpen = early.length > 0 || hasAliases || isConfigured || (isSettings && !call.keywords.has(name));
    const given = valueFor(self, call, -1, name);
    let value = convert(py, isOpen ? derive(given, anything(), ...changed) : given, annotation);
    for (const one of validators.filter(({ fields }) =>
      fields.some((field) => field === name || field === '*' || !isKnown(py.text(field))),
    ))
      value = join(value, py.call(one.get(type, self), { args: [value], moreArgs: anything() }));
    self.names.set(name, value);
  }
  const hook = type.find('model_post_init', self);
  if (hook) py.call(hook, { args: [null] });
  for (const one of validators) if (one.isAfter) py.call(one.get(type, self), {});
}

const defining =
  (isSettings: boolean): Model =>
  ({ py, args: [type] }) => {
    if (!(type instanceof PyClass)) return null;
    const resolve = (dotted: string) => {
      const [first = '', ...others] = dotted.split('.');
      return others.reduce((owner, name) => py.attribute(owner, name), lookup(py, first));
    };
    for (const names of type.annotations.values())
      if (!names.some((name) => name.endsWith('Literal')))
        typesOf(py).set(names, names.filter((name) => !NEUTRAL.test(name)).map(resolve));
    type.isRecord = true;
    if (!type.mayHave(py, '__init__')) initialiseWith(type, (self, call) => fill(self, call, isSettings));
    return null;
  };

const members = (base: string, isSettings: boolean): Library => ({
  [`${base}.__init_subclass__`]: defining(isSettings),
  [`${base}().__init__`]: takingAny(
    (call) => (call.self instanceof Instance && fill(call.self, call, isSettings), null),
  ),
  [`${base}().{model_validate,parse_obj}`]: (call) => validate(call.py, call.self ?? null, call.arg(0, 'obj') ?? null),
  [`${base}().{model_validate_json,parse_raw}`]: ({ py, self = null, args }) =>
    validate(py, self, py.call(py.member('json.loads'), { args })),
  [`${base}().{model_dump,dict}`]: ({ py, self = null, values }) =>
    values.length > 0 ? plain(self) : asDict(py, self),
  [`${base}().{model_dump_json,json,model_json_schema,schema,model_rebuild,model_fields.*}`]: inert,
  [`${base}().{model_copy,copy}`]: (call) => {
    const [{ py }, changes] = [call, call.arg(-1, 'update')];
    const copy = py.call(py.member(call.keywords.has('deep') ? 'copy.deepcopy' : 'copy.copy'), {
      args: [call.self ?? null],
    });
    if (changes) py.each(changes, (key) => py.setAttribute(copy, py.text(key), py.item(changes, key)));
    return copy;
  },
});

const validator =
  (isOfModel: boolean): Model =>
  (call) => {
    const make = (method: Value) =>
      new Validator(method, isOfModel ? [] : call.args, isOfModel && call.keywords.get('mode') === 'after');
    return isOfModel && call.args[0] ? make(call.args[0]) : call.py.native((later) => make(later.arg(0) ?? null));
  };

export const PYDANTIC: Library = {
  ...members('pydantic.BaseModel', false),
  ...members('{pydantic,pydantic_settings}.BaseSettings', true),
  'pydantic.{Field,PrivateAttr}': takingAny((call) => new Field(call)),
  'pydantic.{field_validator,validator}': validator(false),
  'pydantic.{model_validator,root_validator}': validator(true),
  'pydantic.computed_field': identity,
  '{pydantic.ConfigDict,pydantic_settings.SettingsConfigDict}': 'dict',
  'pydantic.{ValidationError,SecretStr,AliasChoices,constr,conint,confloat,conlist}': inert,
};
