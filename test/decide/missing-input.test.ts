import { expect, test } from 'vitest';
import { classify } from '../../shared/decide/causes/classify.ts';

function missingIn(error, rules = []) {
  const { missing } = classify({ error, ranCode: true, code: 'RUN_EXECUTION_ERROR' }, rules);
  if (missing?.input) return Object.values(missing.input).filter(Boolean).join(' ');
  return missing?.parts ?? missing?.remote?.store ?? missing?.unwatchable;
}
const path = (uri) => `AnalysisException: [PATH_NOT_FOUND] Path does not exist: ${uri}. SQLSTATE: 42K03`;
const table = (name) => `[TABLE_OR_VIEW_NOT_FOUND] The table or view ${name} cannot be found. Verify the spelling.`;
const python = (literal) => `FileNotFoundError: [Errno 2] No such file or directory: ${literal}`;
const IN = '/Volumes/prod/raw/in';

test.each([
  [path(`dbfs:${IN}/a.csv`), `volume ${IN}/a.csv`],
  [`[PATH_NOT_FOUND] Path does not exist: ${IN}/day=1/.`, `volume ${IN}/day=1`],
  [`AnalysisException: Path does not exist: dbfs:/mnt/in/a.csv;`, 'dbfs /mnt/in/a.csv'],
  [`${path(`dbfs:${IN}/a b. c#1%.csv`)}\nJVM stacktrace:\n  at org.A.b(A.scala:1)`, `volume ${IN}/a b. c#1%.csv`],
  [path(`dbfs:${IN}/../../../../../api/x`), 'dbfs /api/x'],
  [path('/mnt/in'), 'dbfs /mnt/in'],
  [path('file:/dbfs/mnt/in'), 'dbfs /mnt/in'],
  [path('file:/Workspace/Shared/a.csv'), 'workspace /Workspace/Shared/a.csv'],
  [path(`dbfs:${IN}/{a,b}/*.csv`), `volume ${IN}/{a,b}/*.csv glob`],
  [`[CF_EMPTY_DIR_FOR_SCHEMA_INFERENCE] Cannot infer schema when the input path \`${IN}/\` is empty.`, `volume ${IN}`],
  [`[DELTA_PATH_DOES_NOT_EXIST] ${IN}/t doesn't exist, or is not a Delta table.`, `volume ${IN}/t delta`],
  ["[DELTA_TABLE_NOT_FOUND] Delta table `prod`.`raw`.`orders` doesn't exist.", 'catalog prod.raw.orders'],
  [table('`Prod`.`raw`.`my-orders`'), 'catalog prod.raw.`my-orders`'],
  [table('`raw`.`orders`'), ['raw', 'orders']],
  [table('`delta`.`/mnt/t`'), 'dbfs /mnt/t delta'],
  ['AnalysisException: Table or view not found: orders; line 1 pos 14', ['orders']],
  [python(`'${IN}/[a].csv'`), `volume ${IN}/[a].csv`],
  [python(`"/dbfs/mnt/o'neil.csv"`), "dbfs /mnt/o'neil.csv"],
  [`java.io.FileNotFoundException: No such file or directory ${IN}/a`, `volume ${IN}/a`],
  [path('s3://bucket/in'), 'cloud'],
  [python("'/tmp/a.csv'"), expect.stringContaining('own disk')],
  [python("'a.csv'"), expect.stringContaining('relative')],
  [python("'dbfs:/mnt/a.csv'"), expect.stringContaining('open no URI')],
  [table('`hive_metastore`.`raw`.`orders`'), 'hive'],
  [path(`dbfs:${IN}/***/a`), expect.stringContaining('secret')],
  [path(`dbfs:${IN}/*a*a*a*a*a*b`), expect.stringContaining('wildcards')],
  [path('dbfs:/Volumes/prod/*/in/a'), expect.stringContaining('wildcards')],
  [
    `FileNotFoundException: File /mnt/t/p.parquet does not exist. It is possible the underlying files have been updated.`,
    undefined,
  ],
  ["NameError: name 'orders' is not defined", undefined],
])('%s', (error, expected) => expect(missingIn(error)).toEqual(expected));

test("an owner's rule has the last word", () => {
  expect(missingIn(path(IN), [{ name: 'typo', contains: ['PATH_NOT_FOUND'], cause: 'permanent' }])).toBeUndefined();
});
