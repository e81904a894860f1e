import { describe } from 'vitest';
import { appends, verdicts } from './appending.ts';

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
