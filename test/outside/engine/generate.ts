// Composes a notebook from a seed. It never asks the reader, and does not know whether what it makes is safe to rerun.
import { block, Draft, IMPORTS } from './draft.ts';
import { OTHER_STEPS } from './other-steps.ts';
import { create, TABLE_STEPS } from './table-steps.ts';

/** Ways to come to run `code`, or to skip it. `f` is a name that is free. */
const SETTINGS = [
  (code, f) => [block(`def ${f}()`, code), block('if __name__ == "__main__"', `${f}()`)],
  (code, f) => [block(`def ${f}()`, code), `steps = {"load": ${f}, "skip": print}`, 'steps["load"]()'],
  (code, f) => [block(`class ${f}`, block('def run(self)', code)), `getattr(${f}(), "run")()`],
  (code, f) => [block(`class ${f}`, block('def __init__(self)', code)), `${f}()`],
  (code, f) => [block(`class ${f}`, '@property', block('def done(self)', code)), `${f}().done`],
  (code, f) => [
    block(`class ${f}`, block('def __enter__(self)', 'pass'), block('def __exit__(self, *error)', code)),
    block(`with ${f}()`, 'pass'),
  ],
  (code, f) => ['@contextlib.contextmanager', block(`def ${f}()`, 'yield', code), block(`with ${f}()`, 'pass')],
  (code, f) => [
    block('def logged(step)', '@functools.wraps(step)', block('def wrapper()', 'return step()'), 'return wrapper'),
    '@logged',
    block(`def ${f}()`, code),
    `${f}()`,
  ],
  (code, f) => [block(`def ${f}()`, code, 'yield 1'), `list(${f}())`],
  (code, f) => [block(`def ${f}()`, code, 'yield 1'), `${f}()`],
  (code, f) => [block(`def ${f}()`, code), block('with ThreadPoolExecutor(1) as pool', `pool.submit(${f}).result()`)],
  (code) => [block('for attempt in range(3)', block('try', code, 'break'), block('except KeyError', 'continue'))],
  (code) => [block('for turn in range(2)', code)],
  (code) => [block('try', 'int("n/a")'), block('except ValueError', code)],
  (code) => [block('try', 'pass'), block('finally', code)],
  (code) => [block('if spark.table("shop.orders").count() > 0', code)],
  (code) => [block('if spark.table("shop.orders").isEmpty()', code)],
  (code) => [block('if spark.table("shop.sales").count() == 5', code)],
  (code) => [
    block('if not spark.table("shop.totals").where("id = 5").isEmpty()', 'dbutils.notebook.exit("done")'),
    code,
  ],
  (code) => [block('if not spark.catalog.tableExists("shop.fresh")', code)],
  (code) => [block('if not os.path.exists(f"{volume}/out/done")', code, 'Path(f"{volume}/out/done").touch()')],
  (code) => [block('if os.listdir(f"{volume}/inbox")', code)],
];

/** A function of a module beside the notebook, which is given the notebook's variables that it needs. */
function inModule(draft, code) {
  const names = [...new Set(code.match(/\b(spark|dbutils|volume|(value|rows|helpers)_\d+)\b(?!")/g))].join(', ');
  const module = draft.module(`${IMPORTS}\n\n${block(`def load(${names})`, code)}`);
  draft.cell(`from ${module} import load`, `load(${names})`);
}

export function generate(seed) {
  const draft = new Draft(seed);
  const known = ['shop.sales', 'shop.totals'];
  for (let left = draft.oneOf(1, 1, 2, 2, 3); left > 0; left--) {
    const step = { table: draft.oneOf('shop.sales', draft.pick(known)), known: [...known] };
    if (!known.includes('shop.fresh') && draft.chance(0.12)) {
      draft.cell(create(draft, step));
      known.push('shop.fresh');
      continue;
    }
    const code = draft.pick(draft.chance(0.75) ? TABLE_STEPS : OTHER_STEPS)(draft, step);
    const placed = draft.chance(0.5) ? draft.pick(SETTINGS)(code, draft.name('step')).join('\n') : code;
    if (draft.chance(0.8)) draft.cell(placed);
    else if (draft.chance(0.5)) draft.run(placed);
    else inModule(draft, placed);
  }
  const { cells, files, parameters, deduplicatesInto } = draft;
  return { seed, cells, files, parameters, deduplicatesInto };
}
