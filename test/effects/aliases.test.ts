import { describe, expect, test } from 'vitest';
import { appends, read } from './appending.ts';
import { verdictsBy } from './verdicts.ts';

// A merge is repeatable only on a key that a rerun would make again, by whichever name the code has set it.

const MERGE = `import uuid
from delta.tables import DeltaTable
from pyspark.sql import functions as F
def merge(df):
  DeltaTable.forName(spark, "t").alias("t").merge(df.alias("s"), "t.id = s.id").whenNotMatchedInsertAll().execute()
`;
const verdicts = verdictsBy((code) => read(MERGE + code));

const PAGED = `records, url = [], "https://example.com"
while url:
  page = requests.get(url).json()
  records.extend(page["items"])
  url = page.get("next")`;
const COLLECTED = 'records = [row.asDict() for row in rows.collect()]';
const PAGE = 'page = requests.get("https://example.com").json()';

describe.each([
  ['afresh', 'str(uuid.uuid4())', appends('t')],
  ['from the record', 'str(one["n"])', 'repeatable'],
])('a key that is set on records %s', (_, key, verdict) => {
  const stamping = (start: string, loop: string, merged = 'records') =>
    [`${start}\nfor one in ${loop}: one["id"] = ${key}\nmerge(spark.createDataFrame(${merged}))`, verdict] as [
      string,
      string,
    ];
  verdicts([
    stamping(PAGED, 'records'),
    stamping(COLLECTED, 'records'),
    stamping(PAGED, 'records[1:]'),
    stamping(PAGED, '[x for x in records if x["new"]]'),
    stamping(PAGE, '[line for order in page for line in order["lines"]]', '[b for a in page for b in a["lines"]]'),
    stamping(`${PAGE}\nrecords = [x for x in page if x["new"]]`, 'page'),
    stamping(PAGE, 'page.copy()', 'page'),
    stamping(PAGE, 'page + requests.get("https://example.com").json()', 'page'),
    stamping(`import itertools\n${COLLECTED}`, '[x for _, group in itertools.groupby(records) for x in group]'),
    stamping(PAGE, 'page.get("items")', 'page["items"]'),
    stamping(PAGE, '[page["items"][more]]', 'page["items"]'),
  ]);
});

const FRESH = 'str(uuid.uuid4())';
const MERGED = 'merge(spark.createDataFrame(records))';

describe('a key that is set afresh in some other way', () =>
  verdicts(
    [
      `${COLLECTED}\nfor one in records: one |= {"id": ${FRESH}}`,
      `${COLLECTED}\nfor one in records: one["ID"] = ${FRESH}`,
      `${COLLECTED}\nfor one in records: one[0] = ${FRESH}`,
      `${COLLECTED}\nfor one in records: one[one["key"]] = ${FRESH}`,
      `${COLLECTED}\nfor one in records: one["other"] = ${FRESH}\nfor one in records: one["id"] = one["other"]`,
      `${COLLECTED}\nfor one in records: one["other"] = ${FRESH}\nfor one in records: one.update(id=one.pop("other"))`,
      `${PAGED}\nfor key in ["at", "id"]:\n  for one in page["items"]: one[key] = ${FRESH}`,
      ...['frame.loc[frame["a"] > 1]', 'frame.iloc[:10]', 'frame.values', 'frame.id', 'frame[rows.first().name]'].map(
        (picked) => `frame = rows.toPandas()\nframe["id"] = ${FRESH}\nrecords = ${picked}`,
      ),
      `records = rows.toPandas()\nrecords["id"].fillna(${FRESH}, inplace=True)`,
      `records = []\nwhile more:\n  ${PAGE}\n  records.extend(page)\n  for one in page: one["id"] = ${FRESH}`,
      `records = [{"a": row.a} for row in rows.collect()]\ngroups = {}\nfor one in records: groups.setdefault(one["a"], []).append(one)\nfor group in groups.values():\n  for one in group: one["id"] = ${FRESH}`,
    ].map((code) => [`${code}\n${MERGED}`, appends('t')]),
  ));

describe('a time that is noted under another key', () =>
  verdicts([
    [`${COLLECTED}\nfor one in records: one["loaded_at"] = datetime.datetime.now()\n${MERGED}`, 'repeatable'],
    // A schema may give that key another name.
    [
      `${COLLECTED}\nfor one in records: one["at"] = datetime.datetime.now()\nmerge(spark.createDataFrame(records, ["id", "b"]))`,
      appends('t'),
    ],
    [
      `${COLLECTED}\nfor one in records:\n  rows.write.mode("overwrite").parquet("/Volumes/a/b/c/" + one["name"])\n  one["ended"] = datetime.datetime.now()`,
      'repeatable',
    ],
  ]));

describe('a key that a loop of unknown length makes unstable only after some passes', () =>
  verdicts([
    [
      'key, first = F.col("a"), True\nwhile more:\n  merge(rows.withColumn("id", key))\n  key = F.col("b") if first else F.lit(None)\n  first = False',
      appends('t'),
    ],
    [
      'df = spark.table("source")\nwhile more:\n  merge(df)\n  for to, of in zip(["id", *"abcd"], "abcde"): df = df.withColumn(to, F.col(of))\n  df = df.withColumn("e", F.expr("uuid()"))',
      appends('t'),
    ],
    [
      `${PAGE}\nwhile more:\n  merge(rows.withColumn("id", F.lit(page["k"])))\n  page["k"] = page["j"]\n  page["j"] = str(uuid.uuid4())`,
      appends('t'),
    ],
  ]));

test('a change to one of more dicts than a loop keeps apart may be a change to any', () => {
  const { effects } = read(`all = [{"mode": "overwrite", "table": f"t{n}"} for n in range(13)]
n, present = 0, all[0]
while more:
  if n > 6: present["mode"] = "append"
  n += 1
  present = all[n]
for one in all: rows.write.mode(one["mode"]).saveAsTable(one["table"])`);
  const doubted = effects.flatMap(({ kind, table }) => (kind === 'delta-write' ? table : []));
  expect(doubted).toEqual(expect.arrayContaining(['main.default.t7', 'main.default.t11']));
});
