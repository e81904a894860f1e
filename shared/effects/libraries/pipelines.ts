import type { Call } from '../python/call.ts';
import { PyObject, type Value } from '../python/values.ts';
import type { Library, Model } from './library.ts';

// `pyspark.pipelines`, and its older name `dlt`. The code only declares datasets and flows. The pipeline calls their
// functions once it has loaded all of the code, and writes their rows exactly once.

const isFunction = (value: Value | undefined): value is PyObject => value instanceof PyObject && !!value.call;

function followLater({ py }: Call, values: readonly Value[]): void {
  const { site } = py.recorder;
  py.task.defer(() => {
    py.recorder.at(site, () => values.forEach((value) => py.escape(value)));
    // Only now are the dataset's rows written.
    py.recorder.clock.noteResult(site);
  });
}

/** It is used bare, or called with settings first. */
const decorator =
  (declare: (call: Call) => void): Model =>
  (call) => {
    const decorate = (decorating: Call) => {
      const decorated = decorating.arg(0, 'query_function', 'func') ?? null;
      declare(decorating);
      followLater(decorating, [decorated]);
      return decorated;
    };
    return isFunction(call.arg(0, 'query_function', 'func')) ? decorate(call) : call.py.native(decorate);
  };

const defines = ({ py }: Call) => py.recorder.repeatable('defines a dataset of a pipeline');
const sinks = ({ py }: Call) => py.recorder.outside("sends a pipeline's rows to a sink");

/** A snapshot's `source` may be a function. */
const declares: Model = (call) => {
  defines(call);
  followLater(call, [call.arg(1, 'source') ?? null]);
  return null;
};

const reads =
  (reader: string): Model =>
  (call) => {
    const { py } = call;
    return py.call(py.attribute(py.attribute(py.member('spark'), reader), 'table'), {
      args: [call.arg(0, 'name') ?? null],
    });
  };

export const PIPELINES: Library = {
  'pyspark.pipelines': 'dlt',
  'dlt.{table,view,materialized_view,temporary_view,create_table,create_view,append_flow,update_flow,replace_flow}':
    decorator(defines),
  'dlt.expect{,_or_drop,_or_fail,_all,_all_or_drop,_all_or_fail}': ({ py }) => py.native((call) => call.arg(0) ?? null),
  'dlt.on_event_hook': decorator(() => {}),
  'dlt.create_{streaming_table,streaming_live_table,target_table}': declares,
  'dlt.{apply_changes,apply_changes_from_snapshot,create_auto_cdc_flow,create_auto_cdc_from_snapshot_flow}': declares,
  'dlt.create_sink': (call) => (sinks(call), null),
  'dlt.foreach_batch_sink': decorator(sinks),
  'dlt.read': reads('read'),
  'dlt.{read_stream,readStream}': reads('readStream'),
};
