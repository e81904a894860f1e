import { posix } from 'node:path';
import { parse } from 'yaml';
import type { RawSettings } from '../../../model/runs/run.ts';
import { parseJinja, type Macro, type Node } from '../../jinja/parse.ts';
import type { Source } from '../../sites.ts';
import type { Context } from '../../session.ts';
import { Unreadable, type Workspace } from '../../task-code.ts';
import { askForAll, filesBelow } from '../paths.ts';
import { listOf, recordOf, textOf } from '../settings.ts';

export type ResourceType = 'model' | 'seed' | 'snapshot' | 'test';

export interface Resource {
  type: ResourceType;
  name: string;
  version?: string;
  /** The project's name, its folders and its own name. */
  fqn: readonly string[];
  /** From the project's folder. */
  path: string;
  source: Source;
  /** Absent for a Python model. */
  body?: readonly Node[];
  /** What dbt_project.yml and properties files set, the most general first. Jinja in it is not yet rendered. */
  settings: readonly { values: RawSettings; source: Source }[];
}

/** A dbt project as its files have it. */
export interface Project {
  name: string;
  /** dbt_project.yml. */
  file: { values: RawSettings; source: Source };
  resources: readonly Resource[];
  macros: ReadonlyMap<string, { macro: Macro; source: Source }>;
  /** The `sources` of every properties file. */
  sources: readonly RawSettings[];
  /** The names of the packages that `dbt deps` installs. */
  packages: readonly string[];
}

export const manyOf = (value: unknown): readonly unknown[] => [value ?? []].flat();

/** It throws `Unreadable`, as do the others here. */
export function parseYaml(text: string, name: string): RawSettings {
  try {
    // dbt's parser reads YAML 1.1, in which `no` is false. It lets a key come twice.
    return recordOf(
      JSON.parse(JSON.stringify(parse(text, { version: '1.1', uniqueKeys: false, logLevel: 'error' }) ?? {})),
    );
  } catch {
    throw new Unreadable(`${name} cannot be parsed`);
  }
}

export function yamlAt(workspace: Workspace, file: string): Project['file'] | undefined {
  const isThere = workspace.list(posix.dirname(file))?.some(({ name }) => name === posix.basename(file));
  const text = isThere ? workspace.file(file) : undefined;
  return text === undefined ? undefined : { values: parseYaml(text, posix.basename(file)), source: { file, text } };
}

function templateOf(source: Source, text = source.text): Node[] {
  const body = parseJinja(text);
  if (!body) throw new Unreadable(`the Jinja in ${posix.basename(source.file)} cannot be parsed`);
  return body;
}

const macrosIn = (source: Source) => templateOf(source).filter((node) => node.type === 'Macro');

export function loadProject({ workspace, budget }: Context, folder: string): Project {
  const file = yamlAt(workspace, `${folder}/dbt_project.yml`);
  if (!file) throw new Unreadable('dbt_project.yml is not there');
  const name = textOf(file.values.name);
  const files = askForAll(['model', 'seed', 'snapshot', 'test', 'macro'], (type) =>
    askForAll(manyOf(file.values[`${type}-paths`] ?? `${type}s`), (written) => {
      if (textOf(written).includes('{')) throw new Unreadable(`its ${type}-paths cannot be worked out`);
      const start = posix.resolve(folder, textOf(written));
      return askForAll(filesBelow(workspace, start), ({ path, kind }) => {
        if (kind === 'notebook') throw new Unreadable(`${posix.basename(path)} is a notebook`);
        if (!/\.(sql|py|csv|ya?ml)$/i.test(path)) return [];
        // A seed's rows do not matter.
        const text = /\.csv$/i.test(path) ? '' : workspace.file(path);
        if (text === undefined) throw new Unreadable(`${posix.basename(path)} is not there`);
        budget.spend('characters of source', text.length);
        return [{ type, source: { file: path, text }, folders: posix.relative(start, path).split('/').slice(0, -1) }];
      });
    }),
  );
  const filesOf = (type: string, extensions: RegExp) =>
    files.filter((one) => one.type === type && extensions.test(one.source.file));
  const properties = files
    .filter(({ source }) => /\.ya?ml$/i.test(source.file))
    .map((one) => ({ ...one, values: parseYaml(one.source.text, posix.basename(one.source.file)) }));
  const described = (key: string) =>
    properties.flatMap((one) => listOf(one.values[key]).map((entry) => ({ ...one, values: recordOf(entry) })));

  type Found = (typeof files)[number];
  const resource = (
    type: ResourceType,
    { source, folders }: Found,
    own: string,
    body?: Node[],
    groups: string[] = [],
  ): Resource => {
    const entry = described(`${type}s`).flatMap((one) => describes(one, own))[0];
    const fqn = [name, ...folders, ...groups, entry?.name ?? own];
    const tree = type === 'test' ? (file.values.data_tests ?? file.values.tests) : file.values[`${type}s`];
    const settings = [
      ...levelsOf(tree, fqn).map((values) => ({ values, source: file.source })),
      ...(entry?.settings ?? []),
    ];
    return {
      type,
      name: fqn.at(-1)!,
      version: entry?.version,
      fqn,
      path: posix.relative(folder, source.file),
      source,
      body,
      settings,
    };
  };
  const stemOf = ({ source }: Found) => posix.parse(source.file).name;
  const isGeneric = ({ folders }: Found) => folders[0] === 'generic';
  const tests = filesOf('test', /\.sql$/i).filter(({ folders }) => folders[0] !== 'fixtures');
  const resources = [
    ...filesOf('seed', /\.csv$/i).map((one) => resource('seed', one, stemOf(one), [])),
    ...filesOf('model', /\.sql$/i).map((one) => resource('model', one, stemOf(one), templateOf(one.source))),
    ...filesOf('model', /\.py$/i).map((one) => resource('model', one, stemOf(one))),
    ...filesOf('snapshot', /\.sql$/i).flatMap((one) =>
      macrosIn(one.source).map((block) =>
        resource('snapshot', one, block.name.value.replace('snapshot__', ''), block.body, [stemOf(one)]),
      ),
    ),
    ...described('snapshots')
      .filter(({ values }) => values.relation)
      .map((one) =>
        resource(
          'snapshot',
          one,
          textOf(one.values.name),
          templateOf(one.source, `select * from {{ ${textOf(one.values.relation)} }}`),
        ),
      ),
    ...tests.filter((one) => !isGeneric(one)).map((one) => resource('test', one, stemOf(one), templateOf(one.source))),
  ];
  const macros = [...filesOf('macro', /\.sql$/i), ...tests.filter(isGeneric)].flatMap(({ source }) =>
    macrosIn(source).map((macro) => [macro.name.value, { macro, source }] as const),
  );
  const packages = ['packages.yml', 'dependencies.yml']
    .flatMap((one) => listOf(yamlAt(workspace, `${folder}/${one}`)?.values.packages))
    .map(recordOf)
    .map((one) => textOf(one.package ?? one.git ?? one.private ?? one.local ?? one.name))
    .map((written) => posix.basename(written, '.git').replaceAll('-', '_'));
  return {
    name,
    file,
    resources,
    macros: new Map(macros),
    sources: described('sources').map(({ values }) => values),
    packages,
  };
}

/** What an entry of a properties file says of the file with this name, which may be one version of a model. */
function describes({ values, source }: Project['file'], stem: string) {
  const name = textOf(values.name);
  const version = listOf(values.versions)
    .map(recordOf)
    .find(({ v, defined_in: file }) => (file ?? `${name}_v${textOf(v)}`) === stem);
  if (!version && name !== stem) return [];
  const latest = values.latest_version ?? recordOf(listOf(values.versions).at(-1)).v;
  const own =
    version ??
    listOf(values.versions)
      .map(recordOf)
      .find(({ v }) => v === latest);
  const settings = [values.config, own?.config].map((config) => ({ values: recordOf(config), source }));
  return [{ name, version: own && textOf(own.v), settings }];
}

/** The settings at each level of a tree in dbt_project.yml. A key with no `+` is a folder if it holds a map. */
function levelsOf(tree: unknown, [next, ...rest]: readonly string[]): RawSettings[] {
  const isSetting = ([key, value]: [string, unknown]) =>
    key.startsWith('+') || /^(pre|post)[-_]hook$/.test(key) || typeof value !== 'object' || Array.isArray(value);
  const own = Object.entries(recordOf(tree)).filter(isSetting);
  const values = Object.fromEntries(own.map(([key, value]) => [key.replace(/^\+\s*/, ''), value]));
  return [values, ...(next === undefined ? [] : levelsOf(recordOf(tree)[next], rest))];
}
