// The formats in which Spark keeps rows in files, in lower case. Each list answers another question.

const COMMON = ['csv', 'json', 'orc', 'parquet', 'text', 'xml'];

/** Those that a DataFrame's reader and writer have a method for. */
export const FORMAT_METHODS: readonly string[] = [...COMMON, 'excel'];

/** Those that SQL can put before a path, as in delta.`/a/b`. */
export const PATH_FORMATS: ReadonlySet<string> = new Set([...FORMAT_METHODS, 'delta', 'avro', 'binaryfile', 'image']);

/** Those that are files at a path, to a reader or a writer. Any other is a connector to some other system. */
export const FILE_FORMATS: ReadonlySet<string> = new Set([
  ...PATH_FORMATS,
  'libsvm',
  'tfrecord',
  'tfrecords',
  'cloudfiles',
  'com.databricks.spark.csv',
  'com.databricks.spark.avro',
  'com.databricks.spark.xml',
  'com.crealytics.spark.excel',
]);

/** Those of a table that keeps its own rows. With any other, it stands for a table of another system. */
export const TABLE_FORMATS: ReadonlySet<string> = new Set([...COMMON, 'delta', 'avro', 'iceberg', 'hive', 'textfile']);
