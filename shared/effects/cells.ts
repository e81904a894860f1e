import type { Location } from './effect.ts';
import { METRIC, RANDOM } from './holes.ts';
import { runFs } from './magics/fs.ts';
import { installEnvironment } from './magics/install.ts';
import { runNotebook, splitRun } from './magics/run.ts';
import { toPython } from './magics/to-python.ts';
import type { Interpreter } from './python/interpreter.ts';
import { runPython } from './python/run.ts';
import type { Scope } from './python/scope.ts';
import { Data } from './python/values.ts';
import type { Source } from './sites.ts';
import { runSqlScript } from './sql/run.ts';
import type { Language } from './task-code.ts';

/** A magic on the first line that is no comment. */
const MAGIC = /^((?:[ \t]*(?:(?:#|--|\/\/).*)?\n)*[ \t]*)(%%?([a-z][\w-]*))[ \t]*/i;
const SAME_MAGIC: Record<string, string> = { py: 'python', 'md-sandbox': 'md', markdown: 'md', bash: 'sh' };

const HASH_COMMENTS = /^\s*#.*/gm;
const UNREAD: Record<string, { name: string; comments: RegExp }> = {
  sh: { name: 'a shell', comments: HASH_COMMENTS },
  r: { name: 'an R', comments: HASH_COMMENTS },
  scala: { name: 'a Scala', comments: /\/\/.*|\/\*[^]*?\*\//g },
};

/** Lines keep their numbers. */
const blank = (text: string) => text.replace(/[^\n]/g, '');
const lineAt = (text: string, index: number) => text.slice(0, index).split('\n').length;

/** Follows one cell of a notebook. Gives where it says `tuckpoint: idempotent`, if it does. */
export function runCell(py: Interpreter, cell: Source, language: Language, scope: Scope): Location | undefined {
  const source = { ...cell, text: cell.text.replace(/\r\n?/g, '\n') };
  const { text } = source;
  const [head = '', comments = '', magic = '', written = language] = MAGIC.exec(text) ?? [];
  const name = SAME_MAGIC[written.toLowerCase()] ?? written.toLowerCase();
  const body = text.slice(head.length);
  /** The cell from here on, under its comments as that language writes them. */
  const under = (mark: string, rest: string) =>
    comments.replace(/^[ \t]*(#|--|\/\/)/gm, mark).trimEnd() + blank(comments.slice(comments.trimEnd().length)) + rest;
  const atLine = (line: number, run: () => void) => py.recorder.at({ source, line }, run);
  const line = lineAt(text, comments.length);

  switch (name) {
    case 'md':
    case 'skip':
      return undefined;
    case 'sql':
      // The last result, of whose columns nothing is known.
      scope.names.set('_sqldf', new Data(RANDOM | METRIC));
      return body.trim() === '' ? undefined : runSqlScript(py, { ...source, text: under('--', body) });
    case 'run': {
      const { command, rest } = splitRun(body);
      atLine(line, () => runNotebook(py, command, scope));
      const after = rest.replace(/^[ \t]*(--|\/\/)/gm, '#');
      return runPython(py, source, scope, toPython(under('#', blank(command) + after)));
    }
    case 'fs':
      for (const [index, command] of body.split('\n').entries()) atLine(line + index, () => runFs(py, command));
      return undefined;
    case 'environment':
      atLine(line, () => installEnvironment(py, body));
      return undefined;
    case 'sh':
    case 'r':
    case 'scala': {
      const { name: described, comments: pattern } = UNREAD[name]!;
      const code = blank(head) + body.replace(pattern, blank);
      const start = code.search(/\S/);
      if (start >= 0)
        atLine(lineAt(code, start), () =>
          py.recorder.unknown(`is in ${described} cell, which is not read`, { noStatement: true }),
        );
      return undefined;
    }
    default:
      // IPython has every other magic.
      return runPython(py, source, scope, toPython(under('#', name === 'python' ? body : `${magic} ${body}`)));
  }
}
