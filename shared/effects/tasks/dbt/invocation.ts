import { hole } from '../../holes.ts';
import type { Node } from '../../jinja/parse.ts';
import type { Renderer } from '../../jinja/render.ts';
import { argument, Builtin, callable, fromPlain, textOf, Unfollowable, type Value } from '../../jinja/values.ts';
import type { Source } from '../../sites.ts';
import { joinRows, plainRows, taintOfRows, type Rows } from '../../rows.ts';
import type { Context } from '../../session.ts';
import { runSql } from '../../sql/run.ts';
import { table } from '../../targets.ts';
import type { Command } from './commands.ts';
import { relation, sqlName, type Scope } from './globals.ts';
import { hooksIn, templateOf, type Hook, type Manifest, type Parsed } from './manifest.ts';
import { isFullRefresh, materializationOf, writeOf } from './materializations.ts';
import { parseYaml, type ResourceType } from './project.ts';
import { select } from './selection.ts';

/** What each command builds. `compile` and `docs` build nothing, but run the statements in their templates. */
const BUILDS: Readonly<Record<string, readonly ResourceType[]>> = {
  run: ['model'],
  seed: ['seed'],
  snapshot: ['snapshot'],
  test: ['test'],
  build: ['seed', 'model', 'snapshot', 'test'],
  source: [],
  compile: [],
  docs: [],
};

/** The line to quote: the first that holds one of these, or else the first with anything on it. */
function siteIn(source: Source, ...wanted: string[]) {
  const lines = source.text.split('\n');
  const at = wanted.map((text) => lines.findIndex((line) => line.includes(text))).find((index) => index >= 0);
  return {
    source,
    line:
      1 +
      (at ??
        Math.max(
          0,
          lines.findIndex((line) => line.trim() !== ''),
        )),
  };
}

/** Follows one dbt command. */
export class Invocation {
  readonly #context: Context;
  readonly #manifest: Manifest;
  readonly #command: Command;
  /** The rows that the task has made so far, by table. A model that selects from one inherits what is made afresh in it. */
  readonly #made: Map<string, Rows>;

  constructor(context: Context, manifest: Manifest, command: Command, made: Map<string, Rows>) {
    this.#context = context;
    this.#manifest = manifest;
    this.#command = command;
    this.#made = made;
  }

  run(): void {
    const { verb } = this.#command;
    if (verb === 'run-operation') return this.#operate();
    if (!Object.hasOwn(BUILDS, verb)) return this.#context.recorder.unknown('has a dbt command that is not known');
    const { file, resources, macros } = this.#manifest.project;
    const all = resources.flatMap((one) => this.#at(siteIn(one.source), () => [this.#manifest.parse(one)]) ?? []);
    const selected = select(all, this.#command);
    const built = new Set(selected.filter(({ type }) => BUILDS[verb]!.includes(type)));
    const hooks = (key: string) => this.#runHooks(hooksIn(fromPlain(file.values[key]), file.source), {});

    hooks('on-run-start');
    const seen = new Set<Parsed>();
    const visit = (resource: Parsed, isSelectedFrom: boolean) => {
      if (seen.has(resource)) return;
      // A view is worked out anew whenever it is selected from, whether or not this command builds it.
      const isView = /^(view|ephemeral)$/.test(materializationOf(resource));
      if (!built.has(resource) && !(isView && isSelectedFrom)) return;
      seen.add(resource);
      for (const parent of all.filter(({ name }) => resource.refs.includes(name)))
        visit(parent, resource.type !== 'test');
      this.#at(siteIn(resource.source, 'incremental_strategy', 'materialized'), () =>
        this.#build(resource, built.has(resource)),
      );
    };
    for (const resource of built) visit(resource, false);
    if (verb === 'compile' || verb === 'docs')
      for (const one of selected)
        this.#at(siteIn(one.source), () => this.#follow(this.#namesIn(one), (path) => path.render(one.body ?? [])));
    if (BUILDS[verb]!.includes('test'))
      for (const [name, { macro }] of macros)
        if (name.startsWith('test_'))
          this.#callMacro(
            name,
            macro.args.map(() => hole()),
            new Map(),
          );
    hooks('on-run-end');
  }

  #operate(): void {
    const { operand = '', options } = this.#command;
    const keywords = fromPlain(parseYaml(options.get('args')?.[0] ?? '', '--args')) as Map<string, Value>;
    this.#callMacro(operand.replace(`${this.#manifest.project.name}.`, ''), [], keywords);
  }

  #callMacro(name: string, args: Value[], keywords: Map<string, Value>): void {
    const found = this.#manifest.project.macros.get(name);
    if (!found) return this.#context.recorder.unknown("runs a macro that is not the project's own");
    const own = { config: callable(() => '') };
    this.#at(siteIn(found.source, name), () =>
      this.#follow(own, (path) => path.call(path.macro(found.macro), { args, keywords })),
    );
  }

  #build(resource: Parsed, isBuilt: boolean): void {
    const { recorder } = this.#context;
    const { body, hooks, config, type, source } = resource;
    if (!body) return recorder.unknown('has a Python model, which is not read');
    const own = this.#namesIn(resource);
    // A test's query changes nothing, and the failures that it may store replace the last ones.
    if (type === 'test') return void this.#follow(own, (path) => path.render(body));
    if (isBuilt) this.#runHooks([...hooks.pre, ...hooksIn(config.get('sql_header'), source)], own);
    const name = this.#manifest.nameOf(resource);
    const target = table(name, /^(delta|iceberg)$/.test(textOf(config.get('file_format') ?? 'delta')));
    const made = this.#follow(own, (path) => {
      const rows = type === 'seed' ? plainRows() : this.#query(path, body);
      const write = isBuilt && writeOf({ context: this.#context, resource, command: this.#command, rows });
      if (write) recorder.write(target, { ...write, ...(write.operation !== 'ddl' && { rows }) });
      return rows;
    });
    this.#made.set(sqlName(name), made.reduce(joinRows));
    if (isBuilt) this.#runHooks(hooks.post, own);
  }

  #query(path: Renderer, body: readonly Node[]): Rows {
    const { session, recorder } = this.#context;
    let text = path.render(body);
    for (const [index, [name, rows]] of [...this.#made].entries()) {
      if (taintOfRows(rows) === 0 || !text.includes(name)) continue;
      session.views.set(`dbt_parent_${index}`, { ...rows, satisfies: [] });
      recorder.read(table(name.replaceAll('`', '').split('.')));
      text = text.replaceAll(name, `dbt_parent_${index}`);
    }
    return runSql(this.#context, text);
  }

  #runHooks(hooks: readonly Hook[], own: Scope['own']): void {
    for (const { text, source } of hooks)
      this.#at(siteIn(source, text.trim().split('\n')[0]!, 'hook'), () =>
        this.#follow(own, (path) => this.#runStatement(path.render(templateOf(text)))),
      );
  }

  #runStatement(text: string): Value {
    return hole(text.trim() === '' ? 0 : taintOfRows(runSql(this.#context, text)));
  }

  #namesIn(resource: Parsed): Scope['own'] {
    const isFull = isFullRefresh(resource, this.#command);
    const get = callable(
      (given) => resource.config.get(textOf(given.args[0])) ?? argument(given, 1, 'default') ?? hole(),
    );
    return {
      this: relation(this.#manifest.nameOf(resource)),
      config: new Builtin({ call: () => '', member: () => get }),
      is_incremental: callable(() => materializationOf(resource) === 'incremental' && !isFull),
      should_full_refresh: callable(() => isFull ?? hole()),
    };
  }

  #follow<T>(own: Scope['own'], use: (path: Renderer) => T): T[] {
    const { recorder } = this.#context;
    const flags = new Builtin({
      member: (key) =>
        key === 'FULL_REFRESH'
          ? this.#command.options.has('full-refresh')
          : key === 'WHICH'
            ? this.#command.verb
            : hole(),
    });
    const follow = (path: Renderer) => {
      const result = use(path);
      recorder.dependsOn(path.taint);
      return result;
    };
    return this.#manifest.follow({ ...this.#manifest.lookups, flags, ...own }, follow, {
      runSql: (text) => this.#runStatement(text),
      unknown: (does, module) => recorder.unknown(does, { ...(module && { module }) }),
    });
  }

  /** What cannot be followed is unknown at that place, and the rest is still read. */
  #at<T>(site: ReturnType<typeof siteIn>, run: () => T): T | undefined {
    const { recorder } = this.#context;
    return recorder.at(site, () => {
      try {
        return run();
      } catch (error) {
        if (!(error instanceof Unfollowable)) throw error;
        recorder.unknown(error.message);
        return undefined;
      }
    });
  }
}
