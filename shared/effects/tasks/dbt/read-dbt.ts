import { posix } from 'node:path';
import type { Reading } from '../../effect.ts';
import { hole, isKnown } from '../../holes.ts';
import { fromPlain, Unfollowable, type Value } from '../../jinja/values.ts';
import { follow } from '../../read.ts';
import type { Rows } from '../../rows.ts';
import type { Context } from '../../session.ts';
import { Unreadable, type TaskCode } from '../../task-code.ts';
import { withoutCheckout } from '../code.ts';
import { computeOf } from '../compute.ts';
import type { TaskToRead } from '../input.ts';
import { listedParameters } from '../parameters.ts';
import { absolutePath, codePath } from '../paths.ts';
import { inSettings } from '../readings.ts';
import { References } from '../references.ts';
import { recordOf, textOf } from '../settings.ts';
import { parseCommand, type Command } from './commands.ts';
import { Invocation } from './invocation.ts';
import { Manifest } from './manifest.ts';
import { PACKAGES } from './packages.ts';
import { loadProject, parseYaml, yamlAt, type Project } from './project.ts';

/** The commands that send the warehouse no statement of the project's. */
const CHANGES_NOTHING = /^(deps|clean|debug|parse|list|ls|)$/;

/** A macro with such a name replaces a part of how dbt builds a model. */
const PART_OF_DBT =
  /^(materialization__|(\w+__)?(get_incremental_\w+_sql|get_(merge|insert_into|insert_overwrite|replace_where|delete_insert_merge|create_table_as|create_view_as)_sql|create_(table|view)_as|snapshot_merge_sql|(load|reset|create)_csv_\w+|run_hooks|is_incremental|should_full_refresh)$)/;

export function readDbt(toRead: TaskToRead): Reading {
  const { own, root, workspace, harmlessModules } = toRead;
  const references = new References(toRead);
  const folder = codePath(references.fill(textOf(own.project_directory)), own.source, root);
  if (!folder) return withoutCheckout(toRead);
  const { environment } = computeOf(toRead, references);
  const code: TaskCode = {
    entry: { kind: 'sql', path: folder },
    parameters: {},
    wheels: [],
    environment,
    harmlessModules,
  };
  const lines = listedParameters(toRead, references, 'commands', 'dbt_commands');

  return follow(code, workspace, (context) => {
    const { recorder } = context;
    const projects = new Map<string, Project>();
    const made = new Map<string, Rows>();
    const run = (line: string) => {
      const command = parseCommand(line, environment);
      if (CHANGES_NOTHING.test(command.verb)) return;
      const [at, variables] = [
        posix.resolve(folder, command.options.get('project-dir')?.[0] ?? ''),
        command.options.get('vars')?.[0] ?? '',
      ];
      if (!isKnown(at) || !isKnown(variables.trim().slice(0, 4)))
        throw new Unreadable('a command cannot be worked out');
      const project = projects.get(at) ?? loadProject(context, at);
      projects.set(at, project);
      checkExtensions(context, project);
      const manifest = new Manifest(context, project, fromPlain(parseYaml(variables, '--vars')) as Map<string, Value>);
      for (const [key, value] of Object.entries(targetOf(toRead, references, manifest, command, folder)))
        manifest.target.set(key, value);
      new Invocation(context, manifest, command, made).run();
    };
    // Without commands, Databricks runs the project.
    for (const line of lines.length > 0 ? lines : ['dbt run']) {
      const { file } = inSettings(toRead);
      recorder.site = { source: { file, text: line.replace(/[\ue000-\uf0ff]+/g, '…') }, line: 1, vouched: false };
      try {
        run(line);
      } catch (error) {
        if (error instanceof Unfollowable) recorder.unknown(error.message);
        else if (error instanceof Unreadable)
          recorder.unknown(`has a dbt project that cannot be read, as ${error.message}`, { unopened: error.kind });
        else throw error;
      }
    }
    return undefined;
  });
}

/** Packages may bring models and hooks, and macros may change what a materialization does. */
function checkExtensions({ recorder, code }: Context, { packages, macros }: Project): void {
  for (const module of packages)
    if (!Object.hasOwn(PACKAGES, module) && !code.harmlessModules.includes(module))
      recorder.unknown(`installs the dbt package ${module}, which is not known`, { module });
  for (const name of macros.keys())
    if (PART_OF_DBT.test(name)) recorder.unknown(`has the macro ${name}, which changes how dbt builds a model`);
}

/** Databricks writes the profile of a task that names a warehouse. Any other task has one of its own. */
function targetOf(
  toRead: TaskToRead,
  references: References,
  manifest: Manifest,
  { options }: Command,
  folder: string,
) {
  const { own, root, workspace } = toRead;
  const named = (name: Value, catalog: Value, schema: Value) => ({
    type: 'databricks',
    name,
    database: catalog,
    catalog,
    schema,
  });
  const given = (field: string) => references.fill(textOf(own[field]));
  const [chosen] = options.get('profiles-dir') ?? [];
  if (own.warehouse_id && !chosen) return named(hole(), given('catalog') || hole(), given('schema') || 'default');

  const written = given('profiles_directory');
  const folders = chosen
    ? [posix.resolve(folder, chosen)]
    : written.startsWith('/')
      ? [absolutePath(written)]
      : [folder, root ?? folder].map((one) => posix.resolve(one, written));
  const found = [...new Set(folders)].filter(isKnown).flatMap((one) => yamlAt(workspace, `${one}/profiles.yml`) ?? []);
  if (found.length !== 1) return named(hole(), hole(), hole());
  const profile = recordOf(
    found[0]!.values[options.get('profile')?.[0] ?? textOf(manifest.setting(manifest.project.file.values.profile))],
  );
  const name = options.get('target')?.[0] ?? textOf(manifest.setting(profile.target ?? 'default'));
  const output = recordOf(profile.outputs)[name];
  if (!output) return named(name, hole(), hole());
  const { catalog, database, schema } = recordOf(output);
  return named(name, manifest.setting(catalog ?? database ?? 'hive_metastore'), manifest.setting(schema) ?? hole());
}
