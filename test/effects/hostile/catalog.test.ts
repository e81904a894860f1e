import { describe } from 'vitest';
import { Unreadable } from '../../../shared/effects/task-code.ts';
import { T, verdicts } from './support.ts';

// What only Unity Catalog shows.

const TABLES = {
  'a.b.t': { location: 's3://lake/gold/1', columns: ['day', 'shipped'] },
  'a.raw.s': { location: 's3://lake/raw/1', columns: ['day', 'shipped'] },
  'a.raw.o': { columns: ['shipped', 'day'] },
};
const described = { catalogue: (name) => TABLES[name] };
const missing = { catalogue: () => undefined };
const refused = {
  catalogue() {
    throw new Unreadable('it may not be read');
  },
};

describe('a table and its files', () => {
  const own = ['s3a://lake/gold/1/', 's3://lake/gold/1/day=1', 's3://lake/gold', '{row.root}/gold/1'].map(
    (path) => `replace(spark.read.load(f"${path}"))`,
  );
  const others = ['replace(spark.read.load("s3://lake/gold/2"))', 'replace(spark.read.load(f"{row.root}/gold/2"))'];
  verdicts(
    {
      [T]: own,
      'delta-write delta.`s3://lake/raw/1`': ['df.write.mode("overwrite").save("s3://lake/raw/1")'],
      outside: ['dbutils.fs.rm("s3://lake/raw", True)'],
      repeatable: [...others, 'df.write.mode("overwrite").save("s3://lake/raw/2")'],
    },
    described,
  );
  verdicts({ repeatable: own }, missing);
  verdicts({ [T]: others, repeatable: ['replace(spark.read.load(folder))'] }, refused);
});

describe('a window that is refilled by position', () => {
  const refill = (code) => `spark.sql("DELETE FROM a.b.t WHERE day = 1")\n${code}`;
  const insert = (query, how = '') => refill(`spark.sql("INSERT INTO a.b.t ${how} ${query}")`);
  const insertInto = (rows) => refill(`${rows}.write.insertInto("a.b.t")`);
  const [S, O] = ['df', 'other'].map((name) => `${name}.where("day = 1")`);
  const shifted = [
    insert('SELECT shipped, day FROM a.raw.s WHERE day = 1'),
    insert('SELECT * FROM a.raw.o WHERE day = 1'),
    insert('SELECT * FROM a.raw.s WHERE day = 1 UNION ALL SELECT * FROM a.raw.o WHERE day = 1'),
    insertInto(O),
    insertInto(`${S}.select("shipped", "day")`),
    insertInto(`df.drop("day").withColumn("day", F.lit(1))`),
    refill(`append(${S}.union(${O}))`),
  ];
  const aligned = [
    insert('SELECT day, shipped FROM a.raw.o WHERE day = 1'),
    insert('SELECT * FROM a.raw.s WHERE day = 1'),
    insertInto(S),
    insertInto(`${O}.select("day", "shipped")`),
    refill(`append(${S}.union(${O}.select("day", "shipped")))`),
  ];
  const byName = [insert('SELECT * FROM a.raw.o WHERE day = 1', 'BY NAME'), refill(`append(${S}.unionByName(${O}))`)];
  verdicts({ [T]: shifted, repeatable: [...aligned, ...byName] }, described);
  verdicts({ [T]: [...shifted, ...aligned], repeatable: byName }, missing);
  const declared = (code) => `spark.sql("CREATE TABLE IF NOT EXISTS a.b.t (day INT, shipped INT)")\n${code}`;
  const listed = insert('SELECT shipped, day FROM a.raw.s WHERE day = 1', '(day, shipped)');
  verdicts({ [T]: [...shifted.slice(0, -1).map(declared), listed], repeatable: [declared(aligned[0])] });
  verdicts({ [T]: aligned, repeatable: byName }, refused);
});
