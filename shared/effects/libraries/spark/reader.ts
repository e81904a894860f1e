import { noteQueue, noteStatements, QUERIES, readsDatabricks } from '../../connectors.ts';
import { FILE_FORMATS, FORMAT_METHODS } from '../../formats.ts';
import { hole, HOLES, isKnown, taintIn } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { optionsOf, taintOf, type Value } from '../../python/values.ts';
import { joinRows, plainRows } from '../../rows.ts';
import { readAnyTable, readTable, readTarget, withoutVersion } from '../../sql/tables.ts';
import type { Target } from '../../targets.ts';
import { path } from '../../uris.ts';
import { methods, type Library } from '../library.ts';
import { DataFrame } from './frame.ts';
import { chained, entriesOf, flatten } from './handle.ts';
import { Builder, builderMethods, mayDiffer } from './options.ts';
import { partsOfName, tableNamed } from './tables.ts';

const READER = 'pyspark.sql.DataFrameReader';

/** `spark.read` or `spark.readStream`. */
export class Reader extends Builder {
  readonly isStream: boolean;

  constructor(py: Interpreter, isStream = false) {
    super(py, READER);
    this.isStream = isStream;
  }

  table(py: Interpreter, name: string): DataFrame {
    const current = withoutVersion(name);
    const parts = partsOfName(current);
    const seesCommits = this.startReading(py, tableNamed(py, current)) || current !== name;
    return new DataFrame({ ...readTable(py, parts, { seesCommits }) }, { alias: parts.at(-1) });
  }

  /** Notes a stream's source, and gives whether the read sees commits. */
  startReading(py: Interpreter, target: Target): boolean {
    if (this.isStream) py.recorder.loadsFrom.push(target);
    const byVersion = ['readChangeFeed', 'readChangeData', 'versionAsOf', 'timestampAsOf'];
    // A stream takes up whatever an earlier write of the task's commits again, unless that too is made only once.
    const reloads = mayDiffer(this.named('cloudFiles.allowOverwrites')?.text, 'false');
    const takesUp = () => py.recorder.writesTo(target).some((one) => (one.rows || reloads) && !one.progress);
    return byVersion.some((name) => this.named(name)) || (this.isStream && takesUp());
  }
}

/** Options that choose which rows are read. */
const WINDOWS =
  `query dbtable startingTimestamp endingTimestamp startingVersion endingVersion timestampAsOf modifiedAfter
  modifiedBefore pathGlobFilter startingOffsets endingOffsets`.split(/\s+/);

function applyOptions(self: Reader, py: Interpreter, table = ''): void {
  const { recorder } = py;
  for (const name of WINDOWS) recorder.filtersBy(taintIn(self.option(name)?.text ?? ''));
  const queries = [table, ...QUERIES.map((name) => self.option(name)?.text ?? '')];
  noteStatements(recorder, (name) => !!self.named(name), queries);
  const cleans = ['cloudFiles.cleanSource', 'cleanSource'].some((name) => mayDiffer(self.option(name)?.text, 'off'));
  if (self.isStream && cleans) recorder.outside('may move or delete the files that it has read', { removes: true });
}

/** Any library can add a format of files. A connector is given a name instead, or `profile#table` for a share. */
const isPath = (text: string) => /^(\w+:)?\/[^#]*$/.test(text) || (text.search(HOLES) === 0 && text.includes('/'));

function load(self: Reader, call: Call, given: readonly (Value | undefined)[]): Value {
  const { py } = call;
  self.setKeywords(call, 'path', 'paths', 'format', 'schema');
  applyOptions(self, py);
  const paths = flatten(py, given)
    .flatMap(optionsOf)
    .filter((one) => one !== null);
  const option = paths.length > 0 ? self.named('path') : self.option('path');
  const sources = option ? [...paths, option.text] : paths;
  const read = (target: Target) => readTarget(py, target, { seesCommits: self.startReading(py, target) });
  return self.eachFormat(py, (format) => {
    if (self.isStream) noteQueue(py.recorder, format, (name) => self.named(name)?.text);
    if (readsDatabricks(format, self.named('url')?.text)) readAnyTable(py);
    const isFiles = (source: Value) => FILE_FORMATS.has(format) || !isKnown(format) || isPath(py.text(source));
    // JSON and CSV may come from an RDD.
    const isRows = (source: Value) => typeof source === 'object' && source?.type === 'pyspark.RDD';
    // Iceberg takes a table's name too.
    if (format === 'iceberg' && sources.length === 1 && !isPath(py.text(sources[0]!)))
      return self.table(py, py.text(sources[0]!));
    const rows = sources.map((source) =>
      !isRows(source) && isFiles(source) ? read(path(py.text(source), format === 'delta')) : plainRows(taintOf(source)),
    );
    return new DataFrame(rows.reduce(joinRows, plainRows()));
  });
}

const shortcut = (format: string) => (self: Reader, call: Call) => {
  self.format.set(format);
  return load(self, call, format === 'parquet' ? [...call.args, call.moreArgs] : [call.arg(0, 'path', 'paths')]);
};

export const READERS: Library = {
  ...builderMethods(READER),
  [`${READER}.schema`]: chained,
  ...methods<Reader>(READER, {
    ...Object.fromEntries(FORMAT_METHODS.map((one) => [one, shortcut(one)])),
    load(self, call) {
      const format = call.args[1] ?? call.keywords.get('format') ?? null;
      if (format !== null) self.format.set(format);
      return load(self, call, [call.args[0] ?? call.keywords.get('path') ?? call.moreArgs]);
    },
    table(self, call) {
      applyOptions(self, call.py);
      return self.table(call.py, call.text(0, 'tableName') ?? hole());
    },
    jdbc(self, call) {
      for (const { key, value, sure } of entriesOf(call.py, call.arg(7, 'properties')))
        self.set(call.py, key, value, sure);
      applyOptions(self, call.py, call.text(1, 'table'));
      if (readsDatabricks('jdbc', call.text(0, 'url'))) readAnyTable(call.py);
      call.py.recorder.filtersBy(taintOf(call.arg(1, 'table') ?? null, call.arg(6, 'predicates') ?? null));
      return new DataFrame(plainRows());
    },
  }),
};
