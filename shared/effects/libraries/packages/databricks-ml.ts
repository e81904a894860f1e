import { FRESH, hole } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { taintOf } from '../../python/values.ts';
import { plainRows } from '../../rows.ts';
import { instance, pure, type Library, type Model } from '../library.ts';
import { mayBeSet } from './computing.ts';
import { DQX } from './dqx.ts';
import { logsModel } from './mlflow.ts';
import { acts, asks, byName, gives, knownWord, reply, sets, under } from './models.ts';

const tableAt = (call: Call, ...names: string[]) =>
  call.py.session.table((call.text(0, ...names) ?? hole()).replaceAll('`', '').split('.'));

/** It merges on the table's primary key, which the code need not show. */
const writeTable: Model = (call) => {
  const taint = taintOf(call.arg(1, 'df') ?? null);
  const mode = knownWord(call.arg(2, 'mode') ?? 'merge');
  const doubt = !mode
    ? 'writes to a feature table in a mode that cannot be worked out'
    : mayBeSet(call, 'checkpoint_location', 'trigger')
      ? 'streams into a feature table'
      : mode !== 'overwrite' && taint & FRESH
        ? 'merges into a feature table, on a key that may be made afresh'
        : undefined;
  const operation = mode === 'overwrite' ? 'overwrite' : 'merge';
  call.py.recorder.write(tableAt(call, 'name'), { operation, rows: plainRows(taint), ...(doubt && { doubt }) });
  return reply(call);
};

const FEATURES = 'databricks.{feature_engineering,feature_store}';
const readsTable = (call: Call, name: string) => call.py.recorder.read(tableAt(call, name));

const FEATURE_STORE: Library = {
  [`${FEATURES}.{,client.}{FeatureEngineeringClient,FeatureStoreClient}`]: instance('databricks.feature_store.Client'),
  [`${FEATURES}.{,entities.feature_lookup.}FeatureLookup`]: (call) => (readsTable(call, 'table_name'), reply(call)),
  [`${FEATURES}.{,entities.feature_function.}FeatureFunction`]: pure,
  ...under('databricks.feature_store.Client()', {
    '{create_table,create_feature_table}': (call) => {
      call.py.recorder.write(tableAt(call, 'name'), { operation: 'create' });
      return reply(call);
    },
    write_table: writeTable,
    read_table: (call) => {
      const { py } = call;
      return py.call(py.attribute(py.member('spark'), 'table'), { args: [call.arg(0, 'name') ?? hole()] });
    },
    '{get_table,create_training_set,score_batch}': asks,
    log_model: logsModel,
    '{set,delete}_feature_table_tag': sets('tags a feature table'),
    drop_table: acts('drops a feature table', { removes: true }),
    '{publish_table,create_*,update_*,delete_*}': acts('changes a feature store'),
  }),
};

const VECTOR_SEARCH: Library = {
  'databricks.vector_search.client.VectorSearchClient': instance('databricks.vector_search.Client'),
  'databricks.vector_search.Client().*': byName(
    [/^get_index$/, gives('databricks.vector_search.Client')],
    [/^(get_|list_|wait_|describe$|similarity_search$|scan$|\w+_exists$)/, asks],
    [/^upsert$/, sets('upserts into a vector index')],
    [/^sync$/, sets('syncs an index')],
    [
      /^create_\w+_index/,
      (call) => (acts('changes a vector index')(call), gives('databricks.vector_search.Client')(call)),
    ],
    [/./, acts('changes a vector index')],
  ),
};

export const DATABRICKS_ML: Library = { ...FEATURE_STORE, ...VECTOR_SEARCH, ...DQX };
