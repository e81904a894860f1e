import { generalise, hole, isKnown, shapeOf } from '../../holes.ts';
import { parseJinja, type Node } from '../../jinja/parse.ts';
import { everyPath, type Renderer } from '../../jinja/render.ts';
import {
  argument,
  Builtin,
  callable,
  derive,
  fromPlain,
  isSure,
  textOf,
  Unfollowable,
  type Value,
} from '../../jinja/values.ts';
import type { Source } from '../../sites.ts';
import type { Context } from '../../session.ts';
import { listOf, recordOf } from '../settings.ts';
import { globalsOf, relation, type RelationName, type Scope } from './globals.ts';
import { manyOf, type Project, type Resource } from './project.ts';

export interface Hook {
  /** A template. */
  text: string;
  source: Source;
}

/** A resource after dbt's first pass, which runs nothing and learns its configuration and its parents. */
export interface Parsed extends Resource {
  config: ReadonlyMap<string, Value>;
  tags: readonly string[];
  hooks: Readonly<Record<'pre' | 'post', readonly Hook[]>>;
  /** The names that it gives to `ref`. */
  refs: readonly string[];
}

export const hooksIn = (value: Value, source: Source): Hook[] =>
  [value ?? []].flat().map((hook) => ({ text: textOf(hook instanceof Map ? hook.get('sql') : hook), source }));

export function templateOf(text: string): Node[] {
  const body = parseJinja(text);
  if (!body) throw new Unfollowable('has Jinja that cannot be parsed');
  return body;
}

const spelled = (value: Value): string =>
  value instanceof Map
    ? [...value].map(spelled).join()
    : Array.isArray(value)
      ? value.map(spelled).join()
      : shapeOf(textOf(value));

/** One value that stands for what each path gave. */
const either = (values: readonly Value[]): Value =>
  new Set(values.map(spelled)).size === 1
    ? values[0]
    : values.every((one) => typeof one === 'string')
      ? generalise(values)
      : derive(...values);

/** A project as one command sees it, with that command's variables and target. Its methods throw `Unfollowable`. */
export class Manifest {
  readonly project: Project;
  readonly target = new Map<string, Value>();
  readonly #context: Context;
  readonly #variables: ReadonlyMap<string, Value>;
  readonly #parsed = new Map<Resource, Parsed>();
  readonly #names = new Map<Resource, RelationName>();

  constructor(context: Context, project: Project, variables: ReadonlyMap<string, Value>) {
    this.#context = context;
    this.project = project;
    this.#variables = variables;
  }

  /** Follows every path with these names. Unless `run` is given, nothing is run and nothing is recorded. */
  follow<T>(own: Scope['own'], use: (path: Renderer) => T, run?: Pick<Scope, 'runSql' | 'unknown'>): T[] {
    const { environment, harmlessModules } = this.#context.code;
    const scope: Scope = {
      project: this.project,
      target: this.target,
      variable: (name, path) => this.#variable(name, path),
      environment,
      harmlessModules,
      own: { execute: Boolean(run), ...own },
      ...(run ?? { runSql: () => hole(), unknown: () => {} }),
    };
    return everyPath(this.#context, globalsOf(scope), use);
  }

  /** A value from a YAML file, with its Jinja rendered. */
  setting(value: unknown): Value {
    if (Array.isArray(value)) return value.map((one) => this.setting(one));
    if (typeof value !== 'string' || !value.includes('{')) return fromPlain(value);
    const text = generalise(this.follow({}, (path) => path.render(templateOf(value)).trim()));
    return /^(True|False)$/.test(text) ? text === 'True' : text === 'None' ? null : text;
  }

  parse(resource: Resource): Parsed {
    if (!this.#parsed.has(resource)) this.#parsed.set(resource, this.#parse(resource));
    return this.#parsed.get(resource)!;
  }

  /** The table that dbt would give it. */
  nameOf(resource: Resource): RelationName {
    if (!this.#names.has(resource)) this.#names.set(resource, this.#nameOf(this.parse(resource)));
    return this.#names.get(resource)!;
  }

  /** What `ref` may mean by this name. */
  named(name: string): Resource[] {
    return this.project.resources.filter((one) => one.type !== 'test' && (one.name === name || !isKnown(name)));
  }

  /** `ref` and `source`, once every resource has a name. */
  get lookups(): Scope['own'] {
    const ref = callable(({ args, keywords }) => {
      const version = textOf(keywords.get('v') ?? keywords.get('version'));
      const found = this.named(textOf(args.at(-1))).filter(
        (one) => (!version || one.version === version) && this.parse(one).config.get('enabled') !== false,
      );
      const names = args.length > 1 && args[0] !== this.project.name ? [] : found.map((one) => this.nameOf(one));
      const part = (index: number) => (names.length > 0 ? generalise(names.map((name) => name[index]!)) : hole());
      return relation([part(0), part(1), part(2)]);
    });
    const source = callable(({ args: [group, name] }) => {
      const declared = this.project.sources.filter((one) => one.name === group);
      const tableIn = (one: (typeof declared)[number]) =>
        listOf(one.tables)
          .map(recordOf)
          .find((entry) => entry.name === name);
      const found = declared.find(tableIn);
      if (!found) return relation([hole(), hole(), hole()]);
      const [catalog, schema, table] = [
        found.database ?? found.catalog,
        found.schema ?? found.name,
        tableIn(found)!.identifier ?? name,
      ].map((one) => this.setting(one));
      return relation([textOf(catalog ?? this.target.get('database')), textOf(schema), textOf(table)]);
    });
    return { ref, source };
  }

  #variable(name: string, path: Renderer): Value {
    const declared = recordOf(this.project.file.values.vars);
    const value = this.#variables.get(name) ?? fromPlain(recordOf(declared[this.project.name])[name] ?? declared[name]);
    return typeof value === 'string' && value.includes('{{') ? path.render(templateOf(value)) : value;
  }

  #parse(resource: Resource): Parsed {
    const refs = new Set<string>();
    let set = new Map<string, Value>();
    const anyRelation = () => relation([hole(), hole(), hole()]);
    // dbt does not yet know the name either, but uses one. Anything made from it is better left unknown.
    const own = {
      this: anyRelation(),
      ref: callable(({ args }) => (refs.add(textOf(args.at(-1))), anyRelation())),
      source: callable(anyRelation),
      is_incremental: callable(() => false),
      config: new Builtin({
        member: () => callable(() => hole()),
        call: ({ args: [given], keywords }) => {
          if (given !== undefined && !(given instanceof Map && isSure([...given.keys()])))
            throw new Unfollowable('has a config() that cannot be worked out');
          for (const [written, value] of [...(given ?? []), ...keywords]) {
            const key = written.replace('-', '_');
            set.set(key, /_hook$|^tags$/.test(key) ? [set.get(key) ?? [], value].flat() : value);
          }
          return '';
        },
      }),
    };
    const paths = this.follow(own, (path) => {
      set = new Map();
      path.render(resource.body ?? []);
      return set;
    });

    const config = new Map<string, Value>();
    const tags: string[] = [];
    const hooks = { pre: [] as Hook[], post: [] as Hook[] };
    const take = (key: string, value: Value, source: Source) => {
      if (key === 'tags') tags.push(...[value ?? []].flat().map(textOf));
      else if (key === 'pre_hook' || key === 'post_hook')
        hooks[key === 'pre_hook' ? 'pre' : 'post'].push(...hooksIn(value, source));
      else config.set(key === 'catalog' || key === 'target_catalog' ? key.replace('catalog', 'database') : key, value);
    };
    for (const { values, source } of resource.settings)
      for (const [written, value] of Object.entries(values)) {
        const key = written.replace('-', '_');
        take(key, /_hook$|^sql_header$/.test(key) ? fromPlain(manyOf(value)) : this.setting(value), source);
      }
    for (const key of new Set(paths.flatMap((one) => [...one.keys()])))
      take(key, either(paths.map((one) => (one.has(key) ? one.get(key) : config.get(key)))), resource.source);
    return { ...resource, config, tags, hooks, refs: [...refs] };
  }

  #nameOf({ config, name, version, fqn, path, type, tags }: Parsed): RelationName {
    const facts: Record<string, Value> = {
      name,
      version: version ?? null,
      fqn: [...fqn],
      original_file_path: path,
      resource_type: type,
      tags: [...tags],
      package_name: this.project.name,
    };
    facts.config = new Builtin({
      member: (key) =>
        key === 'get'
          ? callable((given) => config.get(textOf(given.args[0])) ?? argument(given, 1, 'default') ?? null)
          : (config.get(key) ?? hole()),
    });
    const node = new Builtin({ member: (key) => (Object.hasOwn(facts, key) ? facts[key] : hole()) });
    const generated = (part: string, byDefault: (custom: string | undefined) => string) => {
      const custom = config.get(part) ?? null;
      const own = ['', 'databricks__', 'default__']
        .map((prefix) => this.project.macros.get(`${prefix}generate_${part}_name`))
        .find(Boolean);
      if (!own) return byDefault(custom === null ? undefined : textOf(custom).trim());
      const forProduction = callable(({ args: [given] }) => {
        const [target, schema] = [textOf(this.target.get('name')), textOf(this.target.get('schema'))];
        return given === null ? schema : !isKnown(target) ? hole() : target === 'prod' ? given : schema;
      });
      const names = this.follow({ generate_schema_name_for_env: forProduction }, (one) =>
        textOf(one.call(one.macro(own.macro), { args: [custom, node], keywords: new Map() })).trim(),
      );
      return generalise(names);
    };
    const fixed = (key: string) => (type === 'snapshot' && config.get(key) ? textOf(config.get(key)) : undefined);
    const [catalog, schema] = [textOf(this.target.get('database')), textOf(this.target.get('schema'))];
    return [
      fixed('target_database') ?? generated('database', (custom) => custom ?? catalog),
      fixed('target_schema') ??
        generated('schema', (custom) => (custom === undefined ? schema : `${schema}_${custom}`)),
      generated('alias', (custom) => custom ?? (version ? `${name}_v${version.replaceAll('.', '_')}` : name)),
    ];
  }
}
