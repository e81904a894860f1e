import { parsePython } from '../../../shared/effects/python/parse.ts';
import { readEffects } from '../../../shared/effects/read.ts';
import { parsedQueries, parseText } from '../../../shared/effects/sql/parse.ts';
import type { Workspace } from '../../../shared/effects/task-code.ts';
import { figure, type Figure } from '../figure.ts';
import { times } from './inputs.ts';

export const READING = import.meta.url;

/** A cell that loads one table. */
export const loadCell = (name: string): string => `from pyspark.sql import functions as F

def clean_${name}(frame, columns):
    for column in columns:
        frame = frame.withColumn(column, F.trim(F.col(column)))
    return frame.dropDuplicates(["id"]).withColumn("loaded_at", F.current_timestamp())

rows = spark.table("prod.raw.${name}").where(F.col("day") == dbutils.widgets.get("date"))
try:
    if rows.isEmpty():
        print("Nothing to load")
    else:
        clean_${name}(rows, ["name", "city"]).createOrReplaceTempView("changes")
        spark.sql("""MERGE INTO prod.sales.${name} t USING changes s ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
except Exception as error:
    print(f"${name} failed: {error}")
    raise
`;

/** The costly shape: little text, which is followed once for each table. */
const loopCell = (name: string, tables: number): string => `def load(table):
    rows = spark.table(f"prod.raw.{table}").dropDuplicates(["id"])
    if not rows.isEmpty():
        rows.write.mode("overwrite").saveAsTable(f"prod.sales.{table}")

for table in ${JSON.stringify(times(tables, (index) => `${name}_${index}`))}:
    load(table)
`;

/** As the slowest public tasks are: a client that pages and retries, and helpers that are called for each table. */
const ingestCell = (name: string, tables: number): string => `import json, re, time, requests

def identifier(text):
    cleaned = re.sub(r"[^a-z0-9_]+", "_", text.strip().lower())
    if not cleaned:
        raise ValueError(text)
    return cleaned

def get(url):
    for attempt in range(3):
        try:
            reply = requests.get(url, timeout=30)
            reply.raise_for_status()
            return reply.json()
        except requests.RequestException:
            if attempt == 2:
                raise
            time.sleep(2 ** attempt)

def fetch(endpoint):
    rows, url = [], f"https://api.example.com/{endpoint}"
    while url:
        page = get(url)
        for item in page["results"]:
            rows.append({"id": item["id"], "body": json.dumps(item)})
        url = page.get("next")
    return rows

for endpoint in ${JSON.stringify(times(tables, (index) => `${name}_${index}`))}:
    view = identifier(endpoint)
    spark.createDataFrame(fetch(endpoint)).createOrReplaceTempView(view)
    spark.sql(f"CREATE OR REPLACE TABLE prod.raw.{view} AS SELECT id, body FROM {view} WHERE id IS NOT NULL")
`;

/** Each loads this many tables. */
const NOTEBOOKS: Record<string, (name: string, tables: number) => string[]> = {
  'a cell for each of': (name, tables) => times(tables, (index) => loadCell(`${name}_${index}`)),
  'one loop over': (name, tables) => [loopCell(name, tables)],
  'a paged API call for each of': (name, tables) => [ingestCell(name, tables)],
};

const none = () => undefined;
const EMPTY: Workspace = {
  list: none,
  file: none,
  notebook: none,
  query: none,
  pipeline: none,
  defaultCatalog: () => 'prod',
};

function read(cells: string[], tables: number): void {
  const entry = { kind: 'notebook', path: '/Workspace/load', notebook: { language: 'python', cells } } as const;
  const { effects } = readEffects(
    { entry, parameters: { date: '2026-11-02' }, wheels: [], harmlessModules: [] },
    EMPTY,
  );
  if (effects.filter(({ kind, table }) => kind === 'repeatable' && table).length !== tables)
    throw new Error(`The reader did not find the ${tables} loads.`);
}

/** The system may count CPU time in ticks of several milliseconds. */
const SHORTEST_BATCH_MS = 100;
const ROUNDS = 3;
const [SMALL, LARGE] = [12, 120];
const TIMES_PARSING = 5;
let notebooks = 0;

/** The mean CPU time of a batch. Each notebook has other names, so that no cache holds its Python or its SQL. */
function cpuMs(notebook: (name: string) => string[], run: (cells: string[]) => void, count = 1): number {
  const batch = times(count, () => notebook(`t${(notebooks += 1)}`));
  const before = process.threadCpuUsage();
  batch.forEach(run);
  const { user, system } = process.threadCpuUsage(before);
  const ms = (user + system) / 1000;
  return ms >= SHORTEST_BATCH_MS && count > 1 ? ms / count : cpuMs(notebook, run, count * 3);
}

/** The SQL that a notebook makes the reader parse, apart from what every such notebook shares. */
function queriesOf(notebook: (name: string) => string[], tables: number): string[] {
  const before = new Set(parsedQueries());
  read(notebook(`t${(notebooks += 1)}`), tables);
  return parsedQueries().filter((text) => !before.has(text));
}

export async function readingFigures(): Promise<Figure[]> {
  return Object.entries(NOTEBOOKS).flatMap(([shape, make]) => {
    const measure = (tables: number) => {
      const notebook = (name: string) => make(name, tables);
      const best = (run: (cells: string[]) => void) => Math.min(...times(ROUNDS, () => cpuMs(notebook, run)));
      const reading = best((cells) => read(cells, tables));
      const queries = queriesOf(notebook, tables);
      const parsing = best((cells) => {
        cells.forEach(parsePython);
        queries.forEach(parseText);
      });
      return { tables, reading, parsing };
    };
    // The large one is first, and so warms the compiler for both.
    const [large, small] = [measure(LARGE), measure(SMALL)];
    return [
      ...[small, large].map(({ tables, reading, parsing }) =>
        figure(`A notebook with ${shape} ${tables} tables, against parsing it`, reading, {
          baseline: parsing,
          atMost: TIMES_PARSING * parsing,
        }),
      ),
      figure(`The same: ${LARGE} tables against ${SMALL}`, large.reading, {
        baseline: small.reading,
        atMost: (small.reading * LARGE) / SMALL,
      }),
    ];
  });
}
