import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { verdictOf } from '../support/code.ts';
import { appends, read, verdicts } from './appending.ts';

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
  const OVERWRITES = (frame: string) => `rows.union(${frame}).write.mode("overwrite").saveAsTable("t")`;
  const deferring = (use: string, early: string, late: string) =>
    `import functools\nfirst, step = True, None\nwhile more:\n  if step: ${use}\n  step = ${early} if first else ${late}\n  first = False`;
  verdicts([
    [deferring('step("https://example.com")', 'requests.get', 'requests.post'), 'outside'],
    [deferring('step()', '(lambda: None)', '(lambda: append("t"))'), appends('t')],
    [deferring('step()', 'functools.partial(skip, "t")', 'functools.partial(append, "t")'), appends('t')],
    [deferring('step.saveAsTable("t")', 'rows.write.mode("overwrite")', 'rows.write.mode("append")'), appends('t')],
    [deferring('step[0]()', '[lambda: None]', '[lambda: append("t")]'), appends('t')],
    [deferring(OVERWRITES('step'), 'spark.table("a")', 'spark.table("t")'), appends('t')],
    [
      deferring(
        OVERWRITES('functools.reduce(lambda a, b: a.union(b), step)'),
        '[spark.table("a")]',
        '[spark.table("t")]',
      ),
      appends('t'),
    ],
    [
      `import contextlib\n@contextlib.contextmanager\ndef doing(work):\n  work("t")\n  yield\n${deferring('\n    with step: pass', 'doing(skip)', 'doing(append)')}`,
      appends('t'),
    ],
    [deferring('step()', '(lambda: None)', '(lambda: print("t"))'), 'none'],
    [
      'first = True\na = b = c = None\nwhile more:\n  if a: a()\n  a, b = b or (lambda: 1), c or (lambda: 1)\n  c = (lambda: 1) if first else (lambda: append("t"))\n  first = False',
      appends('t'),
    ],
  ]);
});

describe('a loop of unknown length that carries state', () =>
  verdicts([
    ['pair = ["a", "b"]\nwhile more:\n  append(pair[0])\n  pair = [pair[1], pair[0]]', 'unknown'],
    [
      'modes = ["overwrite"] * 3 + ["append"]\nwhile more:\n  rows.write.mode(modes[0]).saveAsTable("t")\n  modes = modes[1:] + modes[:1]',
      appends('t'),
    ],
    [
      'delays = [0.5, 1.0, 2.0, 4.0]\nwhile delays:\n  if more: break\n  delays = delays[1:]\n  if not delays: requests.post("https://example.com")',
      'outside',
    ],
    [
      'state = {"first": True, "dirty": False}\nwhile more:\n  if state["dirty"]: append("t")\n  state = {"first": False, "dirty": True}',
      appends('t'),
    ],
    ['a = b = c = d = None\nwhile more:\n  if a: a()\n  a, b, c, d = b, c, d, (lambda: print(1))', 'none'],
    // What Spark's session knows grows with each pass, by entries that are alike.
    ['for row in rows.collect(): spark.conf.set(row.name, row.value)', 'none'],
  ]));

test.each([
  ['variables', (name: string) => name],
  ['a dict', (name: string) => `state["${name}"]`],
  ['attributes', (name: string) => `box.${name}`],
])('a loop of unknown length finds each write that its passes make when written out, through %s', async (_, place) => {
  const names = ['a', 'b', 'c', 'd'];
  const [name, places] = [fc.constantFrom(...names), names.map(place)];
  const somewhere = fc.constantFrom(...places);
  const statement = fc.oneof(
    somewhere.map((one) => `${one}()`),
    fc.tuple(somewhere, somewhere).map(([to, from]) => `${to} = ${from}`),
    fc.tuple(somewhere, name).map(([to, table]) => `${to} = lambda: append("new_${table}")`),
    fc
      .tuple(somewhere, name)
      .map(([to, table]) => `${to} = (lambda: 1) if first else (lambda: append("late_${table}"))`),
    fc.shuffledSubarray(places, { minLength: places.length }).map((all) => `${places.join()} = ${all.join()}`),
  );
  const start = [
    'class Box: pass\nbox, state, first = Box(), {}, True',
    ...names.map((one) => `${place(one)} = lambda: append("${one}")`),
  ].join('\n');
  await fc.assert(
    fc.property(fc.array(statement, { minLength: 1, maxLength: 5 }), (statements) => {
      const pass = [...statements, 'first = False'].join('; ');
      expect(tablesIn(`${start}\nwhile more: ${pass}`)).toEqual(
        expect.arrayContaining(tablesIn(start + `\n${pass}`.repeat(8))),
      );
    }),
    { seed: 1, numRuns: 100 },
  );
});

describe('a `while` over more known days than are followed one by one', () => {
  const days = (condition: string) =>
    `day, count, seen = datetime.date(2026, 1, 1), 0, []\nwhile day < datetime.date(2026, 4, 1):\n  seen.append(day)\n  if ${condition}: append("late")\n  day += datetime.timedelta(days=1)\n  count += 1`;
  verdicts(
    ['day.month == 3', 'count == 80', 'day.isoformat() == "2026-03-31"', 'len(seen) > 70'].map((condition) => [
      days(condition),
      appends('late'),
    ]),
  );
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
