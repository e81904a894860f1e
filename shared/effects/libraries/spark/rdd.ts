import { hole, RANDOM } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Data, objectsIn, plain, taintOf, type Value } from '../../python/values.ts';
import { plainRows, taintOfRows } from '../../rows.ts';
import { readTarget } from '../../sql/tables.ts';
import { path } from '../../uris.ts';
import { inert, property, pure, tainted, type Library } from '../library.ts';
import { DataFrame } from './frame.ts';
import { callback, Handle, handle } from './handle.ts';

const CONTEXT = 'pyspark.SparkContext';
const RDD = 'pyspark.RDD';

/** Follows the functions that an operation is given, and gives what its elements are then made from. */
function follow({ py, self = null, values }: Call): Data {
  const element = plain(self, ...values);
  const functions = objectsIn(values).filter((one) => one.call && one.isCallback);
  return plain(element, ...functions.map((one) => callback(py, one, { moreArgs: element })));
}

const transformation = (taint: number) => (call: Call) => new Handle(RDD, follow(call).taint | taint);

function readFiles(call: Call): Value {
  const names = (call.text(0, 'name', 'path') ?? hole()).split(/,(?![^{]*\})/);
  const taints = names.map((name) => taintOfRows(readTarget(call.py, path(name))));
  return new Handle(
    RDD,
    taints.reduce((a, b) => a | b),
  );
}

export const RDDS: Library = {
  'pyspark.{context,core.context}.SparkContext': CONTEXT,
  [`{${CONTEXT},${CONTEXT}.getOrCreate}`]: () => new Handle(CONTEXT),
  [`${CONTEXT}.{parallelize,range,emptyRDD,union}`]: (call) => new Handle(RDD, taintOf(...call.values)),
  [`${CONTEXT}.{textFile,wholeTextFiles,binaryFiles,binaryRecords,pickleFile,sequenceFile}`]: readFiles,
  [`${CONTEXT}.broadcast`]: (call) => new Broadcast(call.arg(0, 'value') ?? null),
  'pyspark.Broadcast.value': property((_, self) => (self as Broadcast).value),
  'pyspark.Broadcast.{unpersist,destroy}': inert,
  [`${CONTEXT}.accumulator`]: pure,
  [`${CONTEXT}.{version,appName,master,uiWebUrl,defaultParallelism,defaultMinPartitions}`]: property(() => new Data()),
  [`${CONTEXT}.{applicationId,startTime}`]: property(() => new Data(RANDOM)),
  [`${CONTEXT}.{stop, setLogLevel, setJobGroup, setJobDescription, setLocalProperty, setSystemProperty, setCheckpointDir,
    getCheckpointDir, addFile, addJobTag, removeJobTag, clearJobTags, sparkUser, statusTracker, cancelJobGroup}`]:
    inert,
  [`${CONTEXT}.getLocalProperty`]: tainted(RANDOM),
  [`${CONTEXT}._jsc.{hadoopConfiguration,sc,getPersistentRDDs}`]: inert,
  [`${CONTEXT}._jvm.org.apache.{log4j.*,spark.eventhubs.EventHubsUtils.encrypt}`]: inert,
  'pyspark.{SparkFiles,files.SparkFiles}.{get,getRootDirectory}': inert,
  'pyspark.{TaskContext,taskcontext.TaskContext}.get': tainted(RANDOM),

  [`${RDD}.{map, flatMap, mapValues, flatMapValues, mapPartitions, filter, distinct, union, intersection, subtract,
    subtractByKey, cartesian, glom, keys, values, keyBy, groupBy, groupByKey, groupWith, cogroup, reduceByKey, foldByKey,
    combineByKey, aggregateByKey, join, leftOuterJoin, rightOuterJoin, fullOuterJoin, sortBy, sortByKey, partitionBy,
    repartition, repartitionAndSortWithinPartitions, coalesce, zip, cache, persist, unpersist, checkpoint,
    localCheckpoint, setName, barrier, withResources}`]: transformation(0),
  [`${RDD}.{sample,sampleByKey,zipWithIndex,zipWithUniqueId,mapPartitionsWithIndex}`]: transformation(RANDOM),
  [`${RDD}.{collect, collectAsMap, toLocalIterator, first, take, top, takeOrdered, lookup, foreach, foreachPartition,
    reduce, treeReduce, reduceByKeyLocally, fold, aggregate, treeAggregate, max, min, sum, mean, stdev, variance, stats,
    histogram, sampleStdev, sampleVariance, countByKey, countByValue}`]: follow,
  [`${RDD}.{count,countApprox,countApproxDistinct,isEmpty,getNumPartitions,id,name,toDebugString}`]: () => new Data(),
  [`${RDD}.takeSample`]: tainted(RANDOM),
  [`${RDD}.{context,ctx}`]: handle(CONTEXT),
  [`${RDD}.toDF`]: ({ self = null }) => new DataFrame(plainRows(taintOf(self))),
  [`${RDD}.{saveAsTextFile,saveAsPickleFile,saveAsSequenceFile}`](call) {
    const doubt = 'writes files, which fails if an attempt has written them';
    call.py.recorder.write(path(call.text(0, 'path') ?? hole()), { operation: 'create', doubt });
    return null;
  },
};

class Broadcast extends Handle {
  readonly value: Value;

  constructor(value: Value) {
    super('pyspark.Broadcast');
    this.value = value;
  }

  override parts(): readonly Value[] {
    return [this.value];
  }
}
