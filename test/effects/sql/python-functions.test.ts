import { describe, expect, test } from 'vitest';
import { read, T, verdicts } from '../hostile/support.ts';

const MERGE = `MERGE INTO a.b.t t USING (SELECT f(k) id FROM a.raw.s) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *`;
const using = (body, { create = 'OR REPLACE TEMPORARY FUNCTION', clauses = '' } = {}) =>
  `%sql\nCREATE ${create} f(text STRING) RETURNS STRING\nLANGUAGE PYTHON ${clauses} AS $$\n${body}\n$$;\n${MERGE}`;
const POST = 'import requests\nrequests.post("https://example.com", json=text)';

describe('a SQL function in Python', () =>
  verdicts({
    repeatable: [using('return text.strip()'), using('  if not text:\n    return "none"\n  return text')],
    [T]: [using('import uuid\nreturn str(uuid.uuid4())')],
    outside: [using(POST)],
    unknown: [
      using('import acme\nreturn acme.clean(text)'),
      using('return (text'),
      using(`def run(rows):\n  return rows`, { clauses: "HANDLER 'run'" }),
      using('return text', { create: 'FUNCTION IF NOT EXISTS' }),
    ],
  }));

test('an effect is quoted from its line of the body', () =>
  expect(read(using(POST)).effects.find(({ kind }) => kind === 'outside')?.at).toMatchObject({
    line: 5,
    text: POST.split('\n')[1],
  }));
