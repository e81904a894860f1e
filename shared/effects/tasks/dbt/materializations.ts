import { DAY, hole, UNSTABLE } from '../../holes.ts';
import { isSure, textOf, truthOf, Unfollowable, type Value } from '../../jinja/values.ts';
import type { Write } from '../../recorder.ts';
import { taintOfRows, type Rows } from '../../rows.ts';
import type { Context } from '../../session.ts';
import { doubtOfKeyWith } from '../../sql/merge-doubts.ts';
import { readExpression } from '../../sql/run.ts';
import type { Command } from './commands.ts';
import type { Parsed } from './manifest.ts';

// What dbt-databricks does with a model's rows.

export interface Build {
  context: Context;
  resource: Parsed;
  command: Command;
  rows: Rows;
}

export const materializationOf = ({ type, config }: Parsed): string =>
  type === 'model' ? textOf(config.get('materialized') ?? 'view') : type;

/** A model's own `full_refresh` wins over the command's. `undefined` where it may be either. */
export const isFullRefresh = ({ config }: Parsed, { options }: Command): boolean | undefined =>
  truthOf(config.get('full_refresh') ?? options.has('full-refresh'));

const textsOf = ({ resource }: Build, ...keys: string[]): string[] =>
  keys.flatMap((key) => [resource.config.get(key) || []].flat().map(textOf));

function keyDoubt({ context, rows }: Build, keys: readonly string[], action: string): string | undefined {
  if (!isSure([...keys])) return `${action} on a key that cannot be worked out`;
  const doubt = doubtOfKeyWith(keys.reduce((taint, key) => taint | readExpression(context, key, rows).taint, 0));
  return doubt && `${action} ${doubt}`;
}

/** With any of these, a row that was merged once may not match again, or may change again. */
const MERGE_CONDITIONS = [
  'predicates',
  'incremental_predicates',
  'matched_condition',
  'not_matched_by_source_action',
  'merge_actions_explicit',
];

function byKey(build: Build): Write {
  const keys = textsOf(build, 'unique_key');
  if (keys.length === 0) return { operation: 'append' };
  const isConditional = textsOf(build, ...MERGE_CONDITIONS).length > 0;
  const doubt = isConditional ? 'merges into a table under conditions of its own' : keyDoubt(build, keys, 'merges');
  return { operation: 'merge', doubt };
}

const STRATEGIES: Readonly<Record<string, (build: Build) => Write>> = {
  append: () => ({ operation: 'append' }),
  merge: byKey,
  'delete+insert': byKey,
  insert_overwrite: (build) => {
    const columns = textsOf(build, 'partition_by', 'liquid_clustered_by');
    if (columns.length === 0) return { operation: 'overwrite' };
    return { operation: 'overwrite', where: [hole()], doubt: keyDoubt(build, columns, 'replaces partitions') };
  },
  replace_where: (build) => {
    const predicates = textsOf(build, 'predicates', 'incremental_predicates');
    if (predicates.length === 0) return { operation: 'append' };
    const { conjuncts, doubt, taint } = readExpression(build.context, predicates.join(' and '), build.rows);
    build.context.recorder.filtersBy(taint);
    return { operation: 'overwrite', where: conjuncts, doubt };
  },
  microbatch: (build) => {
    if (!build.command.options.has('event-time-end')) build.context.recorder.dependsOn(DAY);
    return {
      operation: 'overwrite',
      where: [hole()],
      doubt: keyDoubt(build, textsOf(build, 'event_time'), 'replaces batches'),
    };
  },
};

const replaces = (): Write => ({ operation: 'overwrite' });
const defines = (): Write => ({ operation: 'ddl' });

const MATERIALIZATIONS: Readonly<Record<string, (build: Build) => Write | undefined>> = {
  ephemeral: () => undefined,
  view: defines,
  metric_view: defines,
  materialized_view: defines,
  table: replaces,
  seed: replaces,
  streaming_table: ({ context, resource, command }) => {
    if (isFullRefresh(resource, command) !== false)
      context.recorder.outside('refreshes a streaming table in full, which empties it', { removes: true });
    return defines();
  },
  incremental: (build) => {
    if (isFullRefresh(build.resource, build.command)) return replaces();
    const [strategy = 'merge'] = textsOf(build, 'incremental_strategy');
    return known(STRATEGIES, strategy, 'an incremental strategy')(build);
  },
  snapshot: (build) => {
    const compared = textsOf(build, 'unique_key', 'check_cols', 'updated_at');
    if (!compared.includes('all')) return { operation: 'merge', doubt: keyDoubt(build, compared, 'takes a snapshot') };
    const varies = taintOfRows(build.rows) & UNSTABLE;
    return {
      operation: 'merge',
      doubt: varies ? 'takes a snapshot of a column that may differ in a rerun' : undefined,
    };
  },
};

function known<T>(table: Readonly<Record<string, T>>, name: Value, what: string): T {
  if (!Object.hasOwn(table, textOf(name))) throw new Unfollowable(`has ${what} that is not known`);
  return table[textOf(name)]!;
}

/** It throws `Unfollowable`. */
export const writeOf = (build: Build): Write | undefined =>
  known(MATERIALIZATIONS, materializationOf(build.resource), 'a materialization')(build);
