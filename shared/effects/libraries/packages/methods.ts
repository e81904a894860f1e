import { CLOCK, FRESH } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { lookup } from '../../python/names.ts';
import { Data, optionsOf, plain, taintOf, type Value } from '../../python/values.ts';
import { DUPLICATES } from '../duplicates.ts';
import { deleteFile, readFile, writeFile } from '../files.ts';
import { property, pure, UNKNOWN, type Library, type Model } from '../library.ts';
import { MaybeMember } from '../maybe-member.ts';
import { perhapsOnSpark } from '../spark/pandas.ts';
import { flag } from '../standard/known.ts';
import { fileOf, reads, seeded, writes } from './computing.ts';
import { writesDelta } from './frames.ts';
import { acts, reply, unknown } from './models.ts';

// A frame, a figure or a model is a value of unknown shape, so its effects are known by the names of its methods.

const unknownIfCalled = property(
  (py, self = null) =>
    new MaybeMember(self, (call) => {
      py.recorder.unknown('calls a method that may write, on a value that cannot be worked out');
      return reply(call);
    }),
);

/** What a harmless module gives has both taints, and may be a writer that it has set to append. */
const mayBeSparkWriter = ({ self = null, keywords }: Call) => (taintOf(self) & FRESH) === FRESH || keywords.has('mode');

/** These always write, if only to a place that the object was given earlier. */
const saves: Model = (call) => (fileOf(call) === undefined || mayBeSparkWriter(call) ? unknown : writes())(call);

/** A method of what can only be a path. */
const onPath =
  (use: (call: Call, path: Value) => unknown): Model =>
  (call) => (use(call, call.self ?? null), reply(call));

/** A pandas expression takes Python's variables as `@name`, and reads 'today' and 'now' as the time. */
function valuesNamedIn(py: Interpreter, expression: string): Value[] {
  const variables = [...expression.matchAll(/@(\w+)/g)].map(([, name]) => lookup(py, name!));
  return /\.(now|utcnow|today)\(|['"](now|today)['"]/.test(expression) ? [...variables, new Data(CLOCK)] : variables;
}

function pick(call: Call, self: Value): Value {
  const { py } = call;
  const expressions = optionsOf(call.arg(0, 'expr') ?? null).filter((one) => typeof one === 'string');
  const named = plain(...expressions.flatMap((one) => valuesNamedIn(py, one)));
  py.dependsOn(...call.values, named);
  return py.compute(call, self);
}

export const METHODS: Library = {
  '*.to_{csv,json,parquet,orc}': perhapsOnSpark(writes()),
  '*.to_{excel,pickle,feather,stata,html,latex,markdown,string,xml,netcdf,file,raster,disk}': writes(),
  '*.to_{hdf,zarr}': writes(0, 'a'),
  '*.{write,sink}_{csv,json,ndjson,parquet,ipc,ipc_stream,avro,excel,html,image,pdf,png}': writes(),
  '*.{export,output,print_png,print_figure,dump,dump_model}': property(
    (_py, self = null) => new MaybeMember(self, (call) => writes()(call.with({ self }))),
  ),
  '*.{savefig,tofile}': writes(),
  '*.{save,save_model,save_pretrained,save_weights,save_to_disk,save_html,save_text,save_svg}': saves,
  '*.write_delta': writesDelta,
  '*.{to_sql,to_gbq,to_postgis,write_database,write_iceberg}': acts('writes to a database'),
  '*.push_to_hub': acts('publishes to the Hugging Face Hub'),
  '*.{load_model,load_weights}': reads(),
  '*.sample': seeded,
  ...DUPLICATES,
  // These pick rows, perhaps by a window that comes from the clock.
  '*.{query,eval,filter,history}': property((_py, self = null) => new MaybeMember(self, (call) => pick(call, self))),

  '*.{write_text,write_bytes}': onPath((call, path) => writeFile(call.py, path, { content: call.arg(0) })),
  '*.{read_text,read_bytes}': onPath(({ py }, path) => readFile(py, path)),
  '*.unlink': onPath((call, path) => deleteFile(call.py, path, { mustExist: !flag(call, 0, 'missing_ok') })),
  '*.rmdir': onPath(({ py }, path) => deleteFile(py, path)),

  '*.{write,save,sink,dump,export,upload,download,push,send,publish,delete,insert,execute}_*': unknownIfCalled,
  '*.{upload,download,request,urlopen,post,patch,delete,commit,publish,produce,submit,upsert,writelines,writerow,writerows}':
    unknownIfCalled,
  '*.{execute,executemany,executescript,send,sendmail,put_object,put_item,run_now}': UNKNOWN,
  // These change a sheet, a frame or a document in memory.
  '*.{{insert,delete}_{rows,cols},insert_{column,at_idx,before,after,paragraph_before}}': pure,
  // A checkpoint of Great Expectations has actions, which can send messages.
  '*.{checkpoints,run_checkpoint,get_checkpoint,add_checkpoint,add_or_update_checkpoint,run_validation_operator}':
    UNKNOWN,
};
