import { describe } from 'vitest';
import { verdicts } from './support.ts';

const listed = (code) => `import heapq, itertools, random\nfiles = sorted(glob.glob(folder + "/*.csv"))\n${code}`;
const each = (items) => `for f in ${items}: os.remove(f)`;
const OBJECTS = 's3.list_objects_v2(Bucket="b", Prefix="in/")';
const DELETE = 's3.delete_object(Bucket="b", Key="in/" + o["Key"])';

describe('deleting from a listing', () =>
  verdicts({
    outside: [
      each('files[:3]'),
      each('itertools.islice(files, 3)'),
      each('heapq.nsmallest(3, files)'),
      each('random.sample(files, 3)'),
      each('pd.Series(files).head(3)'),
      each('[f for i, f in enumerate(files) if i < 3]'),
      'for f, _ in zip(files, range(3)): os.remove(f)',
      'for i in range(len(files) // 2): os.remove(files[i])',
      'for i, f in enumerate(files):\n  if i < 3: os.remove(f)',
      'for f in files:\n  os.remove(f)\n  break',
      'n = 0\nfor f in files:\n  if n < 3: os.remove(f)\n  n += 1',
      'n = 0\nfor f in files:\n  n += os.path.getsize(f)\n  if n > 9: continue\n  os.remove(f)',
      'n = {"seen": 0}\nfor f in files:\n  if n["seen"] < 3: os.remove(f)\n  n["seen"] += 1',
      'first = True\nfor f in files:\n  if first: os.remove(f)\n  first = False',
      'last = None\nfor f in files:\n  if last is None: os.remove(f)\n  last = f',
      `some = []\nfor f in files:\n  if len(some) < 3: some.append(f)\n${each('some')}`,
      `some = []\nfor f in files:\n  if not some: some.append(f)\n${each('some')}`,
      'old = files[:3]\nfor f in files:\n  if f in old: os.remove(f)',
      'for f in files:\n  if f == min(files): os.remove(f)',
      'for f in dbutils.fs.ls("/in")[:3]: dbutils.fs.rm(f.path)',
      'for f in files[:3]: shutil.move(f, "/Volumes/a/b/done/")',
      `for o in ${OBJECTS}["Contents"][:3]: ${DELETE}`,
      `for o in s3.list_objects_v2(Bucket="b", MaxKeys=3)["Contents"]: ${DELETE}`,
      'for o in boto3.resource("s3").Bucket("b").objects.limit(3): o.delete()',
      'boto3.resource("s3").Bucket("b").objects.limit(3).delete()',
    ].map(listed),
    repeatable: [
      each('reversed(files)'),
      each('[f for f in files if "tmp" in f]'),
      each('(f for f in files if "tmp" in f)'),
      'for i, f in enumerate(files):\n  print(i, len(files))\n  os.remove(f)',
      'n = 0\nfor f in files:\n  if f.split("/")[-1].startswith("a"):\n    os.remove(f)\n    n += 1\nprint(n)',
      `some = []\nfor f in files:\n  if "tmp" in f: some.append(f)\n${each('some')}`,
      'for f in files:\n  if "keep" in f: continue\n  try: os.remove(f)\n  except OSError: pass',
      'for top, _, names in os.walk(folder):\n  for name in names: os.remove(f"{top}/{name}")',
      'for f in dbutils.fs.ls("/in"): dbutils.fs.rm(f.path)',
      `for o in ${OBJECTS}.get("Contents", []): ${DELETE}`,
      'for o in boto3.resource("s3").Bucket("b").objects.all(): o.delete()',
    ].map(listed),
  }));

describe("the time of a task's own output", () => {
  const SINCE = 'since = max(f.modificationTime for f in dbutils.fs.ls(folder))\n';
  const WRITES = 'df.write.mode("overwrite").csv(folder)\n';
  verdicts({
    outside: [SINCE + WRITES.replace('df', 'df.where(F.col("at") > since)')],
    repeatable: [WRITES + SINCE, `${SINCE}replace(df)`],
  });
});
