import { describe } from 'vitest';
import { T, verdicts } from './support.ts';

const EXPORT = 'p = f"{folder}/tmp/{int(time.time())}.csv"\n';
const SAVE = 'df.toPandas().to_csv(p)\n';
const LOCAL = `p = f"/tmp/o/r_{datetime.now():%H%M%S}.csv"\n${SAVE}`;
const PARTS = 'df.write.mode("overwrite").csv(folder + "/tmp")\n';
const PART = `${PARTS}f = [x for x in dbutils.fs.ls(folder + "/tmp") if x.name.startswith("part")][0]\n`;

describe('a file that is named afresh and deleted', () =>
  verdicts({
    outside: [
      `${EXPORT}dbutils.fs.rm(p, True)\n${SAVE}`,
      `${EXPORT}${SAVE}if df.count() == 0: os.remove(p)`,
      `${EXPORT}try: ${SAVE}except Exception:\n  os.remove(p)\n  raise`,
      'n = f"a.b.copy_{int(time.time())}"\nspark.sql(f"DROP TABLE IF EXISTS {n}")\ndf.write.saveAsTable(n)',
    ],
    none: [
      `${EXPORT}${SAVE}os.remove(p)`,
      `${EXPORT}${SAVE}if os.path.exists(p): os.remove(p)`,
      `${EXPORT}${SAVE}try: os.remove(p)\nexcept OSError: pass`,
      `${EXPORT}try: ${SAVE}finally: os.remove(p)`,
    ],
  }));

describe('COPY INTO from a folder that the task fills', () => {
  const copies = (from) => `spark.sql(f"COPY INTO a.b.t FROM '{folder}${from}' FILEFORMAT = CSV")`;
  verdicts({
    [T]: [PARTS + copies('/tmp'), PARTS + copies('')],
    repeatable: [PARTS + copies('/in'), `df.toPandas().to_csv(folder + "/in/a.csv")\n${copies('/in')}`],
  });
});

describe('a fresh name that is carried into another folder', () =>
  verdicts({
    outside: [
      `${LOCAL}shutil.move(p, folder + "/out")`,
      `${LOCAL}shutil.copytree("/tmp/o", folder + "/out", dirs_exist_ok=True)`,
      `${LOCAL}dbutils.fs.cp("file:" + p, folder + "/out/")`,
      `${LOCAL}for n in os.listdir("/tmp/o"): s3.upload_file("/tmp/o/" + n, "b", "k/" + n)`,
      `${PARTS}dbutils.fs.mv(folder + "/tmp", folder + "/out", True)`,
      `${PART}dbutils.fs.cp(f.path, folder + "/out/" + f.name)`,
    ],
    repeatable: [
      `${LOCAL}shutil.copy(p, folder + "/out.csv")`,
      `${PART}dbutils.fs.mv(f.path, folder + "/out.csv")\ndbutils.fs.rm(folder + "/tmp", True)`,
      `${PARTS}shutil.copy(glob.glob(folder + "/tmp/part-*")[0], folder + "/out.csv")`,
      `${PARTS}dbutils.fs.rm(folder + "/out", True)\ndbutils.fs.mv(folder + "/tmp", folder + "/out", True)`,
    ],
  }));

const remade = (create) =>
  `spark.sql("DROP VOLUME IF EXISTS a.b.v")\nspark.sql("${create}")\ndf.write.mode("append").json(folder + "/x")`;

describe('what an attempt leaves in the catalog', () =>
  verdicts({
    outside: [
      remade("CREATE EXTERNAL VOLUME a.b.v LOCATION 's3://b/v'"),
      'spark.sql(f"CREATE SCHEMA a.s_{uuid.uuid4().hex}")',
      'spark.sql(f"CREATE VIEW a.b.v_{int(time.time())} AS SELECT 1")',
    ],
    repeatable: [remade('CREATE VOLUME a.b.v')],
    none: ['spark.sql(f"CREATE TEMP VIEW v_{uuid.uuid4().hex} AS SELECT 1")'],
  }));

const uploading = (code) => `import fsspec\nfs = fsspec.filesystem("s3")\n${code}`;

describe('a folder that fsspec copies', () =>
  verdicts({
    outside: [
      `${LOCAL}fs.put("/tmp/o/", "b/out/", recursive=True)`,
      `${LOCAL}fs.put("/tmp/o/*.csv", "b/out/")`,
      `${LOCAL}fs.put(p, "b/out/")`,
      'fs.put("/tmp/o", "b/out", recursive=True)',
      'fs.get("b/in", folder + "/in", recursive=True)',
      'df.write.mode("overwrite").csv("s3://b/tmp")\nfs.cp("b/tmp/", "b/out/", recursive=True)',
      'fs.put("/tmp/o/", "b/out/", recursive=True)\ndf.write.mode("append").csv("s3://b/out")',
    ].map(uploading),
    repeatable: [
      'df.toPandas().to_csv("/tmp/o/a.csv")\nfs.put("/tmp/o/", "b/out", recursive=True)',
      `${LOCAL}fs.put(p, "b/out.csv")`,
    ].map(uploading),
  }));

describe('a name that only seems to last', () =>
  verdicts({
    outside: [
      'import socket\ndf.write.mode("overwrite").csv(f"{folder}/{socket.gethostname()}")',
      'n = dbutils.jobs.taskValues.get("a", "n", default=str(uuid.uuid4()))\ndf.write.mode("overwrite").csv(f"{folder}/{n}")',
    ],
  }));

const IN_BUCKET = 'df.write.mode("overwrite").csv("s3://b/parts")\n';
const eachKey = (prefix, key) =>
  `${IN_BUCKET}for o in s3.list_objects_v2(Bucket="b", Prefix="${prefix}")["Contents"]:
  s3.copy_object(Bucket="out", Key=${key}, CopySource={"Bucket": "b", "Key": o["Key"]})`;

describe('part files that are listed in other ways', () =>
  verdicts({
    outside: [
      ...['parts', 'parts/', 'parts/part-', 'parts/day=1/'].map((prefix) => eachKey(prefix, 'o["Key"]')),
      `${IN_BUCKET}for o in boto3.resource("s3").Bucket("b").objects.filter(Prefix="parts/"): s3.put_object(Bucket="out", Key=o.key)`,
      `${IN_BUCKET}for f in dbutils.fs.ls("s3://b/parts/day=1"): dbutils.fs.cp(f.path, "s3://out/" + f.name)`,
      `${IN_BUCKET}for f in spark.sql("LIST 's3://b/parts'").collect(): s3.put_object(Bucket="out", Key=f.name)`,
      `${IN_BUCKET}for name in spark.read.csv("s3://b/parts").inputFiles(): s3.put_object(Bucket="out", Key=name)`,
    ],
    repeatable: [eachKey('parts/', '"all.csv"'), eachKey('other/', 'o["Key"]')],
  }));

describe('a key from the file that each row was read from', () => {
  const KEYED = [
    'upsert(spark.read.parquet(folder).withColumn("id", F.input_file_name()))',
    'upsert(spark.read.parquet(folder).withColumn("id", F.col("_metadata.file_path")))',
    'upsert(spark.sql(f"SELECT input_file_name() id FROM parquet.`{folder}`"))',
    'upsert(spark.sql(f"SELECT _metadata.file_modification_time id FROM parquet.`{folder}`"))',
  ];
  verdicts({ [T]: KEYED.map((code) => `df.write.mode("overwrite").parquet(folder)\n${code}`), repeatable: KEYED });
});
