import type { HarmlessModules } from '../../task-code.ts';
import { quote } from '../../../model/delta/table-name.ts';
import { CLOCK, hole, isKnown, RANDOM } from '../../holes.ts';
import { Jump, type Renderer } from '../../jinja/render.ts';
import {
  argument,
  Builtin,
  callable,
  derive,
  fromPlain,
  textOf,
  type Arguments,
  type Value,
} from '../../jinja/values.ts';
import { DBT_MACROS, PACKAGES, READS_ROWS } from './packages.ts';
import type { Project } from './project.ts';

/** Catalog, schema and name. */
export type RelationName = readonly [string, string, string];

/** What dbt's Jinja is rendered with. */
export interface Scope {
  project: Project;
  target: ReadonlyMap<string, Value>;
  variable: (name: string, path: Renderer) => Value;
  environment?: Readonly<Record<string, string>>;
  harmlessModules: HarmlessModules;
  /** Those that differ between resources, and between parsing and running: `this`, `ref`, `config`, `execute`. */
  own: Readonly<Record<string, Value>>;
  /** Gives a value that stands for its result. */
  runSql: (text: string) => Value;
  unknown: (does: string, module?: string) => void;
}

export const sqlName = (parts: readonly string[]): string =>
  parts.map((part) => (isKnown(part) ? quote(part) : part)).join('.');

export function relation(name: RelationName): Builtin {
  const [database, schema, identifier] = name;
  const self: Builtin = new Builtin({ text: sqlName(name), member: (key) => members[key] ?? hole() });
  const members: Record<string, Value> = {
    database,
    schema,
    identifier,
    name: identifier,
    table: identifier,
    render: callable(() => self.text),
  };
  return self;
}

const namedBy = (given: Arguments) =>
  relation(
    ['database', 'schema', 'identifier'].map((part, index) => textOf(argument(given, index, part) ?? hole())) as never,
  );

const object = (members: (name: string) => Value) => new Builtin({ member: members });
const pure = callable(({ args, keywords }) => derive(...args, keywords));
const silent = callable(() => '');
const raises = callable(() => {
  throw new Jump('raise');
});

const PLAIN_FUNCTIONS =
  /^(fromjson|tojson|fromyaml|toyaml|set|set_strict|zip|zip_strict|local_md5|doc|load_relation|load_cached_relation|get_columns_in_relation)$/;
const PLAIN_VALUES =
  /^(model|graph|results|schemas|database_schemas|selected_resources|invocation_args_dict|dbt_version|thread_id|database|schema)$/;
const READS_OF_ADAPTER =
  /^(get_columns_in_relation|get_missing_columns|list_relations_without_caching|list_schemas|check_schema_exists|type|commit)$/;

/** dbt's names for a template. The project's macros come first, as they do in dbt. */
export function globalsOf(scope: Scope): Renderer['globals'] {
  const { project, own } = scope;
  const notKnown = (path: string): Builtin =>
    new Builtin({
      mayBeUndefined: true,
      member: (name) => notKnown(`${path}.${name}`),
      call: () => {
        const module = path.includes('.') ? path.split('.')[0] : undefined;
        if (module && scope.harmlessModules.includes(module)) return hole(CLOCK | RANDOM);
        scope.unknown(`calls the macro ${path}, which is not known`, module);
        return hole();
      },
    });
  let lastResult: Value = hole();

  const macro = (name: string, path: Renderer) => {
    const found = project.macros.get(name);
    return found && path.macro(found.macro);
  };
  const fromPackage = (owner: string, name: string): Value => {
    const known = (owner === 'dbt' ? DBT_MACROS : PACKAGES[owner]!)[name];
    if (!known) return notKnown(`${owner}.${name}`);
    return callable((given) => {
      const read = READS_ROWS[name];
      const text = read && textOf(argument(given, 0, read));
      return derivedOr(known(given), text && scope.runSql(read === 'table' ? `select * from ${text}` : text));
    });
  };
  const adapter = (name: string, path: Renderer): Value => {
    if (name === 'quote') return callable(({ args }) => sqlName([textOf(args[0])]));
    if (name === 'get_relation') return callable((given) => (path.isTrue(hole()) ? namedBy(given) : null));
    if (name !== 'dispatch') return READS_OF_ADAPTER.test(name) ? pure : notKnown(`adapter.${name}`);
    return callable((given) => {
      const wanted = textOf(argument(given, 0, 'macro_name'));
      const found = ['databricks', 'spark', 'default'].map((prefix) => macro(`${prefix}__${wanted}`, path));
      return found.find(Boolean) ?? notKnown(wanted);
    });
  };

  const builtin = (name: string, path: Renderer): Value => {
    if (Object.hasOwn(own, name)) return own[name];
    const runsBlock = callable(({ keywords }) => {
      lastResult = scope.runSql(textOf(path.call(keywords.get('caller'), { args: [], keywords: new Map() })));
      return '';
    });
    const table: Record<string, Value> = {
      target: object((key) => scope.target.get(key) ?? hole()),
      project_name: project.name,
      run_started_at: hole(CLOCK),
      invocation_id: hole(RANDOM),
      modules: object((module) => hole(module === 'datetime' ? CLOCK : 0)),
      var: callable((given) => scope.variable(textOf(given.args[0]), path) ?? fallbackOf(given)),
      env_var: callable((given) =>
        scope.environment ? (scope.environment[textOf(given.args[0])] ?? fallbackOf(given)) : hole(),
      ),
      run_query: callable((given) => scope.runSql(textOf(argument(given, 0, 'sql')))),
      statement: runsBlock,
      set_sql_header: runsBlock,
      load_result: callable(() => lastResult),
      adapter: object((key) => adapter(key, path)),
      api: object((key) => (key === 'Relation' ? object(() => callable(namedBy)) : hole())),
      exceptions: object((key) => (key === 'warn' ? silent : raises)),
      log: silent,
      print: silent,
      return: callable(({ args }) => {
        throw new Jump('return', args[0]);
      }),
      range: callable(({ args }) => rangeOf(args)),
      dict: callable(({ args, keywords }) => (args.length > 0 ? derive(...args, keywords) : keywords)),
      namespace: callable(({ keywords }) => keywords),
      builtins: object((key) => builtin(key, path)),
      dbt: object((key) => builtin(key, path)),
    };
    if (Object.hasOwn(table, name)) return table[name];
    if (name === project.name) return object((key) => macro(key, path) ?? notKnown(key));
    if (Object.hasOwn(PACKAGES, name)) return object((key) => fromPackage(name, key));
    if (Object.hasOwn(DBT_MACROS, name)) return fromPackage('dbt', name);
    return PLAIN_FUNCTIONS.test(name) ? pure : PLAIN_VALUES.test(name) ? hole() : notKnown(name);
  };
  return (name, path) => macro(name, path) ?? builtin(name, path);
}

const derivedOr = (value: Value, read: Value) => (read ? derive(value, read) : value);

/** Without a default, dbt stops. That the value is missing may only be what the reader believes. */
function fallbackOf(given: Arguments): Value {
  const fallback = isKnown(textOf(given.args[0])) ? argument(given, 1, 'default') : undefined;
  return fallback === undefined ? hole() : fallback;
}

function rangeOf(args: Value[]): Value {
  const [start, stop] = args.length === 1 ? [0, args[0]] : args;
  if (args.length > 2 || typeof start !== 'number' || typeof stop !== 'number' || stop - start > 200)
    return derive(...args);
  return fromPlain(Array.from({ length: Math.max(0, stop - start) }, (_, index) => start + index));
}
