import { hole, METRIC, RANDOM } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Slot } from '../../flow.ts';
import { list } from '../../python/containers.ts';
import { Instance } from '../../python/classes.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { Data, type Value } from '../../python/values.ts';
import { writeTarget } from '../../sql/tables.ts';
import type { Target } from '../../targets.ts';
import { path } from '../../uris.ts';
import { inert, methods, property, tainted, type Library } from '../library.ts';
import { DataFrame, DATAFRAME, frameOf } from './frame.ts';
import { callback, chained, Handle, listed } from './handle.ts';
import { builderMethods } from './options.ts';
import { viewKey } from './tables.ts';
import { Writer } from './writer.ts';

const WRITER = 'pyspark.sql.streaming.DataStreamWriter';
const QUERY = 'pyspark.sql.streaming.StreamingQuery';
export const STREAMS = 'pyspark.sql.streaming.StreamingQueryManager';

export class StreamWriter extends Writer {
  /** The function of `foreachBatch`, or what `foreach` was given. */
  readonly handler: Slot<Value>;

  constructor(py: Interpreter, frame: Value | undefined) {
    super(py, WRITER, frameOf(frame).rows);
    this.handler = new Slot<Value>(py.flow, null, join);
  }

  /** Without one, Spark makes a new one for each start. */
  checkpoint(py: Interpreter): Target | undefined {
    const [own, name] = [this.option('checkpointLocation'), this.option('queryName')];
    if (own) return own.sure ? path(own.text) : undefined;
    const root = py.session.conf.get('spark.sql.streaming.checkpointLocation');
    return root && name?.sure ? path(`${root}/${name.text}`) : undefined;
  }
}

/** Each batch is given at least once, so what the function does must bear repeating for one batch. */
function eachBatch(self: StreamWriter, py: Interpreter): void {
  const { recorder } = py;
  const outer = recorder.checkpoint;
  recorder.checkpoint = self.checkpoint(py);
  // Without a checkpoint, a number means other rows in each attempt.
  const batchId = new Data(recorder.checkpoint ? 0 : RANDOM);
  const changes = py.flow.changesIn(() =>
    callback(py, self.handler.value, { args: [new DataFrame(self.rows), batchId] }),
  );
  // A batch has a session of its own, so its views and settings end with it.
  if (recorder.checkpoint && changes.values().some((before) => !(before instanceof Map))) recorder.rememberBatches();
  recorder.checkpoint = outer;
}

function eachRow({ handler, taint }: StreamWriter, py: Interpreter): void {
  py.either([handler.value], (one) => {
    const names = one instanceof Instance ? ['open', 'process', 'close'].filter((name) => one.mayHave(py, name)) : [];
    for (const callee of [one, ...names.map((name) => py.attribute(one, name))])
      callback(py, callee, { moreArgs: new Data(taint) });
    return null;
  });
}

function toSink(self: StreamWriter, py: Interpreter, table?: string): void {
  const checkpoint = self.checkpoint(py);
  const isComplete = py.text(self.mode.value).toLowerCase() === 'complete';
  const progress = checkpoint
    ? ({ progress: 'checkpoint', checkpoint } as const)
    : { doubt: 'streams without a checkpoint that is sure to last' };
  // With nothing new to read, it writes nothing.
  self.eachTarget(py, table, (target) =>
    py.maybe(() =>
      writeTarget(py, target, { operation: isComplete ? 'overwrite' : 'append', rows: self.rows, ...progress }),
    ),
  );
}

function noteStart(self: StreamWriter, py: Interpreter): void {
  const { readsQueue, queueStreams, site } = py.recorder;
  if (readsQueue && py.flow.alive) queueStreams.push({ checkpoint: self.checkpoint(py), site });
}

function start(self: StreamWriter, call: Call): Value {
  const { py } = call;
  self.configure(call, ['path', 'format', 'outputMode', 'partitionBy', 'queryName']);
  noteStart(self, py);
  py.either([self.format.value], (format) => {
    self.format.set(format);
    const sink = py.text(format).toLowerCase();
    if (sink === 'foreachbatch') eachBatch(self, py);
    else if (sink === 'foreach') eachRow(self, py);
    else if (sink === 'memory') py.session.views.set(viewKey(self.option('queryName')?.text ?? hole()), self.rows);
    else toSink(self, py);
    return null;
  });
  return new Handle(QUERY);
}

export function toTable(self: StreamWriter, call: Call): Value {
  self.configure(call, ['tableName', 'format', 'outputMode', 'partitionBy', 'queryName']);
  noteStart(self, call.py);
  toSink(self, call.py, call.text(0, 'tableName') ?? hole());
  return new Handle(QUERY);
}

/** As in Spark, these are formats, so a later `format` replaces them. */
const handledBy = (format: string) => (self: StreamWriter, call: Call) => {
  self.format.set(format);
  self.handler.set(call.arg(0, 'func', 'f') ?? null);
  return self;
};

export const STREAMING: Library = {
  [`${DATAFRAME}.writeStream`]: property((py, self) => new StreamWriter(py, self)),
  ...builderMethods(WRITER),
  [`${WRITER}.{trigger,clusterBy}`]: chained,
  ...methods<StreamWriter>(WRITER, {
    outputMode: (self, call) => (self.mode.set(call.arg(0, 'outputMode') ?? null), self),
    queryName: (self, call) => (self.set(call.py, 'queryName', call.arg(0, 'queryName') ?? null), self),
    partitionBy: (self, call) => self.partitionBy(call.py, listed(call)),
    foreachBatch: handledBy('foreachBatch'),
    foreach: handledBy('foreach'),
    start,
    '{toTable,table}': toTable,
  }),
  [`${QUERY}.{awaitTermination,processAllAvailable,stop,explain,exception}`]: inert,
  [`${QUERY}.{id,name,isActive}`]: property(() => new Data()),
  [`${QUERY}.{runId,status,lastProgress,recentProgress}`]: property(() => new Data(RANDOM | METRIC)),
  [`${STREAMS}.active`]: property((py) => list(py, [], new Handle(QUERY))),
  [`${STREAMS}.get`]: () => new Handle(QUERY),
  // A listener's methods were followed when it was made.
  [`${STREAMS}.{awaitAnyTermination,resetTerminated,addListener,removeListener}`]: inert,
  'pyspark.sql.streaming.{StreamingQueryListener,listener.StreamingQueryListener}().*': tainted(RANDOM),
};
