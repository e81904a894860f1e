import { readCells } from '../support/code.ts';
import { verdictsBy } from './verdicts.ts';

// Snippets that can call `append` or `skip`, and branch on `more`, which is not known.

const START = `import datetime, json, requests
more = spark.table("source").count()
rows = spark.range(1)
def append(table): rows.write.mode("append").saveAsTable(table)
def skip(table): pass`;

export const read = (code: string) => readCells([START, code]);
export const verdicts = verdictsBy(read);
export const appends = (...tables: string[]) =>
  ['delta-write', ...tables.map((one) => `main.default.${one}`)].join(' ');
