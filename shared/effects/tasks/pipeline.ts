import { posix } from 'node:path';
import type { RawSettings } from '../../model/runs/run.ts';
import type { Effect, Reading } from '../effect.ts';
import { readEffects } from '../read.ts';
import { orUnreadable, Unreadable, type Entry, type Workspace } from '../task-code.ts';
import { wheelsIn } from './compute.ts';
import type { TaskToRead } from './input.ts';
import { namedParameters } from './parameters.ts';
import { absolutePath, askForAll, filesBelow } from './paths.ts';
import { inSettings, notOpened, together } from './readings.ts';
import { References } from './references.ts';
import { listOf, recordOf, textOf, textsOf } from './settings.ts';

// An ordinary refresh loads each row into the pipeline's own tables exactly once, however often it is started.

/** The settings that make an update forget what it has loaded. */
const RESETS = {
  full_refresh: 'refreshes a pipeline in full, which empties its streaming tables',
  full_refresh_selection: 'refreshes part of a pipeline in full, which empties those streaming tables',
  reset_checkpoint_selection: "resets a pipeline's checkpoints, so that its flows load their input again",
};

export function readPipeline(toRead: TaskToRead): Reading {
  const resets = Object.entries(RESETS).flatMap(([field, does]): Effect[] => {
    const values = [toRead.own[field], recordOf(toRead.sent?.pipeline_params)[field]];
    const isSet = values.some((value) => textOf(value) === 'true' || listOf(value).length > 0);
    return isSet ? [{ kind: 'outside', does, at: inSettings(toRead, field), removes: true, noStatement: true }] : [];
  });
  const found = orUnreadable(() => readSources(toRead));
  const { effects, ...reading } =
    found instanceof Unreadable ? notOpened(toRead, 'refreshes a pipeline', found) : found;
  // The code's word is about an ordinary refresh.
  if (resets.length > 0) delete reading.idempotent;
  const refresh: Effect = { kind: 'repeatable', does: 'refreshes a pipeline', at: inSettings(toRead) };
  return { ...reading, effects: [...resets, refresh, ...effects.map(writtenByItself)] };
}

/** A pipeline may run its code any number of times, so a write that the code makes itself is never just repeated. */
function writtenByItself(effect: Effect): Effect {
  if (effect.kind !== 'repeatable' || !effect.operation || effect.operation === 'ddl') return effect;
  return { ...effect, kind: effect.table ? 'delta-write' : 'outside', does: `${effect.does} from a pipeline's code` };
}

function readSources(toRead: TaskToRead): Reading {
  const { workspace, harmlessModules } = toRead;
  const spec = workspace.pipeline(textOf(toRead.own.pipeline_id));
  if (!spec) throw new Unreadable('it is not there');
  const libraries = listOf(spec.libraries).map(recordOf);
  const entries = askForAll(libraries, (library) => entriesOf(workspace, library));
  const isManaged = spec.ingestion_definition ?? spec.gateway_definition;
  if (entries.length === 0 && !isManaged) throw new Unreadable('it names no source code');

  const references = new References(toRead);
  const configuration = textsOf(spec.configuration, (text) => references.fill(text));
  const clusters = listOf(spec.clusters).map(recordOf);
  const showsAll = clusters.every(
    (one) => !one.policy_id && !one.init_scripts && !one.spark_env_vars && !one.spark_conf,
  );
  const requirements = [...libraries.map(({ whl }) => whl), ...listOf(recordOf(spec.environment).dependencies)];
  const code = {
    parameters: {
      ...textsOf(spec.parameters),
      ...namedParameters(toRead, references, 'parameters', ''),
      ...configuration,
    },
    root: spec.root_path ? absolutePath(textOf(spec.root_path)) : undefined,
    wheels: wheelsIn(workspace, requirements.map(textOf)),
    ...(showsAll && { environment: {}, sparkConf: configuration }),
    catalog: textOf(spec.catalog) || 'hive_metastore',
    schema: textOf(spec.schema) || undefined,
    inPipeline: true,
    harmlessModules,
  };
  return together(entries.map((entry) => readEffects({ ...code, entry }, workspace)));
}

function entriesOf(workspace: Workspace, { notebook, file, glob, whl }: RawSettings): Entry[] {
  if (whl) return [];
  if (notebook) return [{ kind: 'notebook', path: absolutePath(textOf(recordOf(notebook).path)) }];
  if (!file && !glob) throw new Unreadable('it has a library that is neither Python nor SQL');
  const pattern = absolutePath(textOf(recordOf(file).path ?? recordOf(glob).include));
  // It names a file, a notebook, or a folder with all that is below it.
  const start = pattern.replace(/\/[^/]*\*.*$/, '');
  const own = workspace.list(posix.dirname(start))?.find(({ name }) => name === posix.basename(start));
  if (!own) throw new Unreadable('part of its source code is not there');
  const found = own.kind === 'folder' ? filesBelow(workspace, start) : [{ path: start, kind: own.kind }];
  return found.flatMap(({ path, kind }): Entry[] => {
    if (kind === 'notebook') return [{ kind, path }];
    if (/\.py$/i.test(path)) return [{ kind: 'python', path, argv: [] }];
    if (/\.sql$/i.test(path)) return [{ kind: 'sql', path }];
    if (own.kind === 'folder') return [];
    throw new Unreadable('it has a file that is neither Python nor SQL');
  });
}
