import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readCells, verdictOf } from '../support/code.ts';
import { verdictsBy } from './verdicts.ts';

const START = `import datetime, json, requests
more = spark.table("source").count()
rows = spark.range(1)
def append(table): rows.write.mode("append").saveAsTable(table)
def skip(table): pass`;

const read = (code: string) => readCells([START, code]);
const verdicts = verdictsBy(read);
const appends = (...tables: string[]) => ['delta-write', ...tables.map((one) => `main.default.${one}`)].join(' ');
const tablesIn = (code: string) => read(code).effects.flatMap(({ table }) => table ?? []);

describe('a loop of unknown length that moves on to another object of the same kind', () =>
  verdicts([
    ['step = skip\nwhile more:\n  step("t")\n  step = append', appends('t')],
    ['step = skip\nwhile more:\n  step("t")\n  step = lambda name: append(name)', appends('t')],
    ['send = requests.get\nwhile more:\n  send("https://example.com")\n  send = requests.post', 'outside'],
    [
      'class Dry:\n  def run(self): pass\nclass Live:\n  def run(self): append("t")\nstep = Dry()\nwhile more:\n  step.run()\n  step = Live()',
      appends('t'),
    ],
    [
      'now = later = rows.write.mode("overwrite")\nwhile more:\n  now.saveAsTable("t")\n  now, later = later, rows.write.mode("append")',
      appends('t'),
    ],
    ['step = skip\nwhile more:\n  step("t")\n  step = lambda name: print(name)', 'none'],
  ]));

describe('a loop of unknown length that leaves an object for a later pass', () => {
  const deferring = (use: string, early: string, late: string) =>
    `import functools\nfirst, step = True, None\nwhile more:\n  if step: ${use}\n  step = ${early} if first else ${late}\n  first = False`;
  verdicts([
    [deferring('step("https://example.com")', 'requests.get', 'requests.post'), 'outside'],
    [deferring('step()', '(lambda: None)', '(lambda: append("t"))'), appends('t')],
    [deferring('step()', 'functools.partial(skip, "t")', 'functools.partial(append, "t")'), appends('t')],
    [deferring('step.saveAsTable("t")', 'rows.write.mode("overwrite")', 'rows.write.mode("append")'), appends('t')],
    [deferring('step[0]()', '[lambda: None]', '[lambda: append("t")]'), appends('t')],
    [deferring('step()', '(lambda: None)', '(lambda: print("t"))'), 'none'],
    [
      'first = True\na = b = c = None\nwhile more:\n  if a: a()\n  a, b = b or (lambda: 1), c or (lambda: 1)\n  c = (lambda: 1) if first else (lambda: append("t"))\n  first = False',
      appends('t'),
    ],
  ]);
});

test('a loop of unknown length finds each write that its passes make when they are written out', async () => {
  const names = ['a', 'b', 'c', 'd'];
  const name = fc.constantFrom(...names);
  const statement = fc.oneof(
    name.map((one) => `${one}()`),
    fc.tuple(name, name).map(([to, from]) => `${to} = ${from}`),
    fc.tuple(name, name).map(([to, table]) => `${to} = lambda: append("new_${table}")`),
    fc.shuffledSubarray(names, { minLength: names.length }).map((all) => `${names.join()} = ${all.join()}`),
  );
  const start = names.map((one) => `${one} = lambda: append("${one}")`).join('\n');
  await fc.assert(
    fc.property(fc.array(statement, { minLength: 1, maxLength: 5 }), (statements) => {
      const pass = statements.join('; ');
      expect(tablesIn(`${start}\nwhile more: ${pass}`)).toEqual(
        expect.arrayContaining(tablesIn(start + `\n${pass}`.repeat(8))),
      );
    }),
    { seed: 1, numRuns: 200 },
  );
});

describe('a `while` over known days whose passes are costly', () => {
  const COSTLY = '[json.dumps({"n": n + m}) for n in range(15) for m in range(15)]';
  const days = (body: string, afterwards = '', work = COSTLY) =>
    `day, count, seen = datetime.date(2026, 1, 1), 0, []\nwhile day < datetime.date(2026, 2, 1):\n  ${work}\n  ${body}\n  day += datetime.timedelta(days=1)\n  count += 1\n${afterwards}`;
  const sameAnd = (line: string) => `append("log")\n  ${line}`;
  const post = 'requests.post("https://example.com")';

  verdicts([
    [days('append("log")'), appends('log')],
    // What only a late pass does, by its date, a counter, text or a list.
    [days(sameAnd(`if day.day == 25: ${post}`)), 'outside'],
    [days(sameAnd(`if count == 30: ${post}`)), 'outside'],
    [days(sameAnd(`if day.isoformat() == "2026-01-31": ${post}`)), 'outside'],
    [days(sameAnd(`seen.append(day)\n  if len(seen) > 20: ${post}`)), 'outside'],
    [days(sameAnd('if day.weekday() == 0 and count > 14: append("late")')), appends('late', 'log')],
    [days('append("log")', `if count == 31: ${post}`), 'outside'],
    // Passes that do different things, or nothing, or cost little, are each followed.
    [days('rows.write.mode("overwrite").saveAsTable(f"t{day:%d}")'), 'repeatable'],
    [days('seen.append(f"t{day:%d}")', 'append(seen[-1])'), appends('t31')],
    [days('append("log")', 'append(f"t{count}")', 'pass'), appends('log', 't31')],
  ]);

  test('is followed as one of unknown length once they repeat themselves, so its counter is then unknown', () =>
    expect(verdictOf(read(days('append("log")', 'append(f"t{count}")')))).toBe('unknown'));
});

describe('elements that are partly unknown', () => {
  const loop = (elements: string[], body: string) =>
    `names = []\n${elements.map((one, index) => `if more > ${index}: names.append(${one})`).join('\n')}\nfor name in names: ${body}`;
  const save = 'open(f"/Volumes/a/b/c/{name}", "w").write("x")';
  const pathsOf = (elements: string[]) => read(loop(elements, save)).pathsWritten!;

  test('are followed once where only their unknown parts differ', () =>
    expect(pathsOf(['f"a{more + 1}"', 'f"a{more + 2}"', 'f"a{more + 3}"'])).toHaveLength(
      pathsOf(['f"a{more}"']).length,
    ));

  test('are each followed where their known parts differ', () =>
    expect(pathsOf(['f"a{more}"', 'f"b{more}"'])).toEqual(
      expect.arrayContaining([expect.stringContaining('/c/a'), expect.stringContaining('/c/b')]),
    ));

  const [lasting, fresh] = ['f"a{more}"', 'f"a{datetime.datetime.now().timestamp()}"'];
  verdicts([
    [loop([lasting, lasting], save), 'repeatable'],
    [loop([lasting, fresh], save), 'outside'],
    [loop([fresh, lasting], save), 'outside'],
    [loop(['"a"', '"b"'], 'append(name)'), appends('a', 'b')],
  ]);

  test('one pass does not empty what another fills', () => {
    const body = '\n  if last: append(last)\n  spark.sql(f"TRUNCATE TABLE {name}")\n  last = name';
    expect(verdictOf(read(`last = None\n${loop([lasting, 'f"a{more + 1}"'], body)}`))).toBe('unknown');
  });
});

describe('a handler, after a list has been collected', () => {
  const handling = (start: string, body: string, handler: string) =>
    `${start}\ntry:\n  ${body}\n  spark.table("other").count()\nexcept Exception:\n  ${handler}`;
  const save = 'rows.write.mode(modes[-1]).saveAsTable("t")';
  const whole = 'modes = [one for one in ["append", "overwrite"]]';
  const growing = 'modes = []\ndef note(mode):\n  modes.append(mode)\n  spark.table("other").count()';
  verdicts([
    [handling('', whole, save), 'repeatable'],
    // What the name held before, a later change, and a list that the elements' own code fills.
    [handling('modes = ["append"]', whole, save), appends('t')],
    [handling('', `${whole}\n  modes.append("append")`, save), appends('t')],
    [handling('', `${whole}\n  alias = modes\n  alias[1] = "append"`, save), appends('t')],
    [handling(growing, '[note(one) for one in ["append", "overwrite"]]', save), appends('t')],
    [
      handling(
        `${growing}\ndef notes():\n  for one in ["append", "overwrite"]: yield note(one)`,
        'list(notes())',
        save,
      ),
      appends('t'),
    ],
    [
      'def names():\n  yield "a"\n  try:\n    spark.table("other").count()\n    yield "b"\n  except Exception:\n    yield "c"\nfor name in list(names()): append(name)',
      appends('a', 'b', 'c'),
    ],
  ]);
});

describe('**mapping', () =>
  verdicts([
    ['options = {"mode": "overwrite"}\nrows.write.saveAsTable("t", **options)', 'repeatable'],
    [
      'options = {}\nif more: options["mode"] = "overwrite"\nrows.write.mode("append").saveAsTable("t", **options)',
      appends('t'),
    ],
    [
      'options = {"mode": "append"} if more else {"mode": "overwrite"}\nrows.write.saveAsTable("t", **options)',
      appends('t'),
    ],
    [
      'def change(**given): given["mode"] = "overwrite"\noptions = {"mode": "append"}\nchange(**options)\nrows.write.saveAsTable("t", **options)',
      appends('t'),
    ],
  ]));

describe('two arguments with the same options', () =>
  verdicts([
    ['x = "a" if more else "b"\nappend("{}{}".format(x, x))', appends('aa', 'bb')],
    [
      'x = "a" if more else "b"\ny = x if more > 1 else "a"\nappend("{}{}".format(x, y))',
      appends('aa', 'ab', 'ba', 'bb'),
    ],
  ]));

describe('json.dumps', () =>
  verdicts([
    ['append(json.loads(json.dumps({"tables": ["a", "b"]}))["tables"][1])', appends('b')],
    ['append(json.loads(json.dumps({"n": more, "table": "a"}))["table"])', 'unknown'],
    ['text = json.dumps([more, datetime.datetime.now().isoformat()])\nopen(f"/Volumes/a/b/c/{text}", "w")', 'outside'],
  ]));
