import { describe, expect, test } from 'vitest';
import { lex } from '../../../shared/effects/sql/tokens.ts';
import { parseQuery } from '../../../shared/effects/sql/parse.ts';
import { verdictOf } from '../../support/code.ts';
import { expectAll, readSql, WRITES_T } from './support.ts';

const READS_T = [
  'SELECT * FROM t',
  'TABLE t',
  'FROM t SELECT a',
  'SELECT * FROM `T` AS x QUALIFY row_number() OVER (PARTITION BY a ORDER BY b) = 1',
  "SELECT raw:x.y[0]::string, a?::int, 'it\\'s' 'b', r'\\d', \"x\", 1L /* a /* nested */ b */ FROM t",
  'SELECT transform(a, (x, i) -> x + i), * EXCEPT (b) FROM t GROUP BY ALL',
  'SELECT first(a IGNORE NULLS) FROM t LATERAL VIEW OUTER explode(a) e AS x',
  "SELECT * FROM s LEFT ANTI JOIN t TIMESTAMP AS OF '2026-01-01' USING (a)",
  'SELECT * FROM t@v3',
  'SELECT * FROM STREAM t',
  'SELECT * FROM STREAM(t) x',
  "SELECT * FROM IDENTIFIER('default.' || :name)",
  'SELECT * FROM ${name}',
  'SELECT * FROM $name',
  'SELECT * FROM {{name}}',
  "SELECT * FROM table_changes('t', 2)",
  'SELECT max(version) FROM (DESCRIBE HISTORY t)',
  'WITH t AS (SELECT * FROM t) SELECT * FROM t',
  "SELECT * FROM s WHERE d > (SELECT max(d) FROM t) - INTERVAL '1 day'",
  'SELECT * FROM s WHERE NOT EXISTS (SELECT 1 FROM t)',
  'SELECT * FROM s JOIN u ON s.a IN (SELECT a FROM t)',
  'SELECT a FROM s GROUP BY a HAVING count(*) > (SELECT 1 FROM t)',
  'SELECT * FROM s ORDER BY (SELECT 1 FROM t)',
  'SELECT CASE WHEN a THEN (SELECT 1 FROM t) END FROM s',
  'SELECT sum(a) FILTER (WHERE a > (SELECT 1 FROM t)) FROM s',
  'SELECT * FROM s WHERE a IN (WITH c AS (TABLE t) SELECT a FROM c)',
  'SELECT * FROM s EXCEPT SELECT * FROM t',
  "SELECT * FROM t PIVOT (sum(a) FOR c IN ('a'))",
  'FROM t |> WHERE a > 1 |> EXTEND 1 AS b',
];
const ONLY_TOKENS_SHOW_T = [
  'SELECT a DIV 2 FROM s, t',
  'SELECT a DIV 2 FROM (s x JOIN (t) ON true)',
  'FROM s |> JOIN t USING (a) |> DROP b',
  'SELECT * FROM s WHERE a = 1 $unknown',
  'SELECT * FROM s WHERE a = 1 AND $unknown',
  'SELECT * FROM s $unknown',
  'SELECT * FROM $unknown',
];

describe('a query changes nothing', () => expectAll('none', [...READS_T, ...ONLY_TOKENS_SHOW_T]));

describe('an overwrite from a query that reads its table', () =>
  expectAll(
    WRITES_T,
    [...READS_T, ...ONLY_TOKENS_SHOW_T].map((query) => `CREATE TEMP VIEW v AS ${query}; INSERT OVERWRITE t TABLE v`),
  ));

describe('an overwrite from a query that reads others', () =>
  expectAll(
    'repeatable',
    READS_T.map((query) => `CREATE OR REPLACE TABLE other AS ${query}`),
  ));

test.each(READS_T.filter((query) => !/[$:{]|IDENTIFIER/.test(query)))('the parser takes %s', (query) => {
  expect(parseQuery(lex(query).tokens)).toBeDefined();
});

describe('functions', () => {
  expectAll('none', [
    "WITH a (SELECT 1), b (SELECT 2) SELECT ai_parse_document(c, map('version', '2.0')) FROM a, b",
    "SELECT ai_query('model', a) FROM s",
    "SELECT http_request(conn => 'c', method => 'GET', path => '/')",
    'CREATE TEMP FUNCTION f(x INT) RETURNS INT RETURN x + 1; SELECT f(1)',
    'CREATE TEMP FUNCTION f() RETURNS INT LANGUAGE PYTHON AS $$ a = 1; return a $$',
  ]);
  expectAll('outside', [
    "SELECT http_request(conn => 'c', method => 'POST', path => '/')",
    "SELECT ai_parse_document(a, map('imageOutputPath', '/Volumes/a/b/c')) FROM s",
    "SELECT 1 DIV 2, http_request('c', 'POST', '/')",
    "CREATE OR REPLACE FUNCTION a.b.f() RETURN http_request('c', 'PUT', '/').text; SELECT a.b.f()",
  ]);
  expectAll('unknown', [
    'SELECT ops.alerts.send(a) FROM s',
    'SELECT notify(a) DIV 2 FROM s',
    "SELECT java_method('a', 'b')",
    'SELECT * FROM ops.fns.rows()',
    "SELECT TRANSFORM (a) USING 'script' FROM s",
    'CREATE TEMP FUNCTION f() RETURNS INT LANGUAGE PYTHON AS $$ import acme; return acme.f() $$; SELECT f()',
    'CREATE TEMP FUNCTION f() RETURN f(); SELECT f()',
  ]);
  expectAll(WRITES_T, ['CREATE TEMP FUNCTION f() RETURN SELECT max(a) FROM t; INSERT OVERWRITE t SELECT f()']);
});

describe('what cannot be read', () =>
  expectAll('unknown', [
    '$unknown',
    'WITH a AS (SELECT 1) $unknown',
    'FROM s $unknown',
    "SELECT 'open",
    'SELECT (1',
    'SELECT 1 /* open',
    'SELECT * FROM s\nDROP TABLE t',
    'SELECT * INTO t FROM s',
    'FROBNICATE t',
    'CALL ops.load()',
    'INSERT INTO $unknown SELECT 1',
  ]));

test('a query too deep for the parser is read from its tokens, and leaves the parser working', () => {
  const queries = [
    `SELECT * FROM t WHERE ${Array(3000).fill('a = 1').join(' OR ')}`,
    Array(1500).fill('SELECT a, b FROM t').join(' UNION ALL '),
    `SELECT ${'abs('.repeat(38)}a${')'.repeat(38)} FROM t`,
    `${'SELECT * FROM ('.repeat(35)}TABLE t${')'.repeat(35)}`,
  ];
  for (const query of queries) expect(verdictOf(readSql(`INSERT OVERWRITE t ${query}`))).toBe(WRITES_T);
  expect(parseQuery(lex('SELECT 12345').tokens)).toBeDefined();
});

test.each([
  ['INSERT OVERWRITE t SELECT *, current_timestamp() AS at FROM s', false, 'repeatable'],
  ['INSERT OVERWRITE t SELECT *, current_date AS day FROM s', true, 'repeatable'],
  ['INSERT OVERWRITE t SELECT * FROM s WHERE d = current_date() - 1', true, 'repeatable'],
  ['INSERT OVERWRITE t SELECT * FROM s WHERE d = to_date(now())', true, 'repeatable'],
  ['INSERT OVERWRITE t SELECT * FROM s WHERE at > now() - INTERVAL 1 HOUR', true, WRITES_T],
  ['INSERT OVERWRITE t SELECT * FROM (SELECT *, now() AS n FROM s) WHERE at < n', true, WRITES_T],
  ['INSERT OVERWRITE t SELECT * FROM s ORDER BY rand() LIMIT 5', false, WRITES_T],
  ['INSERT OVERWRITE t SELECT * FROM s TABLESAMPLE (1 PERCENT)', false, WRITES_T],
])('the clock in %s', (script, turnsWithTheDay, verdict) => {
  const reading = readSql(script);
  expect([!!reading.clock, verdictOf(reading)]).toEqual([turnsWithTheDay, verdict]);
});
