import { hole, mayEqual, RANDOM } from '../../holes.ts';
import type { Metadata } from '../../metadata.ts';
import type { Call } from '../../python/call.ts';
import { found } from '../../python/values.ts';
import { instance, takingAny, type Library, type Model } from '../library.ts';
import { Udf } from '../spark/udf.ts';
import { perTask } from '../standard/known.ts';
import { mayBeSet, reads, writes } from './computing.ts';
import { answers } from './language-models.ts';
import { downloads } from './learning.ts';
import { acts, asks, byName, entryOf, local, methodOf, reply, sets, unknown } from './models.ts';
import { decorator } from './retries.ts';

const registers = acts('registers a model version');

/** Tracking is a record of each attempt, as a log is. The ids in it are new each time. */
const tracks = takingAny((call) => {
  const result = reply(call);
  result.taint |= RANDOM;
  return result;
});

const unlessItRegisters =
  (model: Model): Model =>
  (call) =>
    (mayBeSet(call, 'registered_model_name') ? registers : model)(call);

/** A model is more than a record, as others may pick it up, and each attempt would leave one. */
export const logsModel = unlessItRegisters(acts('stores a model under a new id'));

const modelName = (call: Call) => [call.arg(0, 'name')];

/** The aliases and stages that the task has looked up, each as `model@alias`. */
const lookedUp = perTask(() => new Set<string>());
const labelOf = (call: Call, label: string | undefined) =>
  `${call.text(0, 'name') ?? hole()}@${label ?? hole()}`.toLowerCase();

function noteLookUp(call: Call): void {
  const { py } = call;
  const method = methodOf(call);
  if (method === 'get_model_version_by_alias') lookedUp(py).add(labelOf(call, call.text(1, 'alias')));
  else if (/^get_(registered_model|latest_versions)$/.test(method)) lookedUp(py).add(labelOf(call, undefined));
  else if (/^search_(model_versions|registered_models)$/.test(method)) lookedUp(py).add(hole());
  for (const uri of call.values)
    if (typeof uri === 'string' && /^(models|prompts):\//.test(uri))
      lookedUp(py).add(
        uri
          .replace(/^\w+:\//, '')
          .replace(/\/(?=[a-z]+$)/i, '@')
          .toLowerCase(),
      );
}

const lookingUp =
  (model: Model): Model =>
  (call) => (noteLookUp(call), model(call));

/** Once it has moved, a rerun that looks it up finds the new version in place of the old. */
const moves =
  (what: 'alias' | 'stage', position: number): Model =>
  (call) => {
    const label = labelOf(call, call.text(position, what));
    const isRead = [...lookedUp(call.py)].some((one) => mayEqual(one, label));
    return (
      isRead ? acts(`moves a model's ${what} that it also reads`) : sets(`sets a model's ${what}`, () => [label])
    )(call);
  };

/** An embedding is asked for by `input`, and is as good as the same each time. */
const predicts: Model = (call) => {
  const inputs = call.arg(2, 'inputs');
  const embeds =
    entryOf(inputs, 'input') !== undefined &&
    entryOf(inputs, 'messages') === undefined &&
    entryOf(inputs, 'prompt') === undefined;
  return (embeds ? asks : answers)(call);
};

/** The fluent API, the flavours and the client name the same things alike. */
const API = byName(
  [/^log_model$/, logsModel],
  [/^autolog$/, unlessItRegisters(local)],
  [/^(register_\w+|(create|copy)_(model|prompt)_version)$/, registers],
  [/^(set|delete)_(registered_model|prompt)_alias$/, moves('alias', 1)],
  [
    /^((set|delete)_(registered_model|model_version)_tag|update_(registered_model|model_version)|create_registered_model)$/,
    sets('describes a model', modelName),
  ],
  [/^transition_model_version_stage$/, moves('stage', 2)],
  [/^(delete|restore|rename)_(?!tag$)/, acts('changes the MLflow registry or its records', { removes: true })],
  [/^save_model$/, (call) => writes(/pyfunc/.test(call.path) ? 0 : 1, 'x')(call)],
  [/^download_artifacts$/, downloads('dst_path')],
  [/^load_model$/, lookingUp(reads())],
  [/^trace$/, decorator],
  [/^(start_run|active_run|last_active_run|create_run)$/, tracks],
  [/^spark_udf$/, lookingUp((call) => new Udf(asks(call), false))],
  [/^(get|search|list|load)_/, lookingUp(asks)],
  [/^(log|set|start|end|enable|disable|flush|from|infer|make|validate|is)(_|$)/, local],
  [
    /^(evaluate|create_experiment|delete_tag|update_current_trace|convert_\w+|_mlflow_conda_env|__init__|[A-Z]\w*)$/,
    local,
  ],
);

/** What a task can keep its progress in, with the calls that get it and those that change it. */
const RECORDS: readonly (readonly [Metadata, gets: RegExp, changes: RegExp])[] = [
  [
    'record of an MLflow run',
    /^(get_(parent_)?run|search_runs|list_run_infos|get_metric_history|load_(dict|text|table)|(list|download)_artifacts)$/,
    /^(log_\w+|set_tags?|delete_tag|(start|create|update)_run|set_terminated)$/,
  ],
  ['tag of an experiment', /^(get|search|list)_experiment/, /^(set|delete)_experiment_tags?$/],
  [
    'tag of a model',
    /^(get|search)_(registered_model|model_version|latest_versions)/,
    /^((set|delete)_(registered_model|model_version)_tag|update_(registered_model|model_version))$/,
  ],
];

const withRecords: Model = (call) => {
  const { recorder } = call.py;
  const method = methodOf(call);
  for (const [kind, gets, changes] of RECORDS)
    if (gets.test(method)) recorder.metadata.lookUp(kind);
    else if (changes.test(method)) recorder.changeMetadata(kind);
  const result = API(call);
  // These give the tags too, though they are seldom called for that.
  const resumes = method === 'start_run' && (call.arg(0, 'run_id') ?? null) !== null;
  if (!resumes && method !== 'set_experiment') return result;
  recorder.metadata.lookUp(resumes ? 'record of an MLflow run' : 'tag of an experiment', undefined, false);
  return found(result);
};

export const MLFLOW: Library = {
  'mlflow.*': withRecords,
  'mlflow.{,tracking.,client.,tracking.client.}MlflowClient': instance('mlflow.MlflowClient'),
  'mlflow.{types,entities,exceptions,metrics,genai.scorers}.*': local,
  'mlflow.{projects,sagemaker,server,gateway,store,utils.rest_utils,utils.file_utils}.*': unknown,
  'mlflow.deployments.get_deploy_client': instance('mlflow.deployments.Client'),
  'mlflow.deployments.Client().*': byName(
    [/^predict/, predicts],
    [/^(get|list)/, asks],
    [/./, acts('changes a serving endpoint')],
  ),
};
