import { FRESH, hole, isKnown, taintIn } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Dict } from '../../python/containers.ts';
import { External } from '../../python/external.ts';
import { join } from '../../python/join.ts';
import { PyObject, type Value } from '../../python/values.ts';
import { pathText, readFile } from '../files.ts';
import { instance, madeBy, pure, type Library, type Model } from '../library.ts';
import { reply, under } from './models.ts';

class Template extends PyObject {
  readonly type = 'jinja2.Template';
  readonly source: string;

  constructor(source: string) {
    super();
    this.source = source;
    this.taint = taintIn(source);
  }
}

/** With other delimiters, or with line statements, the text cannot be read as Jinja's usual syntax. */
function template(source: string, options: Call | undefined): Template {
  const isUsual =
    options &&
    !options.moreKeywords &&
    ![...options.keywords.keys()].some((name) => /_(string|prefix)$|^finalize$/.test(name));
  return new Template(isUsual ? source : hole(taintIn(source)));
}

/** Fills in names and their attributes. Any other expression is a hole, and so is all of a template with statements. */
const render: Model = (call) => {
  const { py } = call;
  const { source } = call.self as Template;
  const context = new Dict(
    py,
    [],
    call.moreKeywords === undefined ? undefined : { key: hole(), value: call.moreKeywords },
  );
  for (const given of [call.arg(0) ?? null, new Dict(py, call.keywords)]) context.update(py, given);
  const { taint } = reply(call);
  if (!isKnown(source) || source.includes('{%')) return hole(taint);

  const valueOf = (expression: string): Value => {
    const [name = '', ...attributes] = expression.split('.');
    const { values } = context.lookup(/^\w+/.exec(name)?.[0] ?? '');
    // The environment's globals and filters can give anything.
    if (values.length === 0) return hole(taint | FRESH);
    if (!/^\w+(\.\w+)*$/.test(expression)) return hole(taint);
    const member = (value: Value, key: string) =>
      py.either([value], (one) => (one instanceof Dict ? py.item(one, key) : py.attribute(one, key)));
    return attributes.reduce(member, join(...values));
  };
  return source
    .replace(/\{#[^]*?#\}/g, '')
    .replace(/\s*\{\{-/g, '{{')
    .replace(/-\}\}\s*/g, '}}')
    .replace(/\{\{([^]*?)\}\}/g, (_, expression: string) => py.text(valueOf(expression.trim())))
    .replace(/\n$/, '');
};

const getTemplate: Model = (call) => {
  const { py } = call;
  const loader = madeBy(call)?.arg(-1, 'loader');
  const folder = loader instanceof External ? loader.made?.arg(0, 'searchpath') : undefined;
  const file = `${pathText(py, folder ?? hole())}/${call.text(0, 'name') ?? hole()}`;
  return template(py.text(folder === undefined ? hole() : readFile(py, file)), madeBy(call));
};

export const TEMPLATES: Library = {
  'jinja2.Template': (call) => template(call.text(0, 'source') ?? '', call),
  'jinja2.Template.render': render,
  'jinja2.{Environment,sandbox.SandboxedEnvironment}': instance('jinja2.Environment'),
  'jinja2.FileSystemLoader': instance('jinja2.FileSystemLoader'),
  'jinja2.{BaseLoader,PackageLoader,DictLoader,StrictUndefined,Undefined,select_autoescape}': pure,
  ...under('jinja2.Environment()', {
    from_string: (call) => template(call.text(0, 'source') ?? '', madeBy(call)),
    get_template: getTemplate,
    '{globals,filters,tests}.*': pure,
  }),
};
