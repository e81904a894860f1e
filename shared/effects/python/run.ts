import { locationOf, type Source } from '../sites.ts';
import type { Location } from '../effect.ts';
import type { Interpreter } from './interpreter.ts';
import { parsePython } from './parse.ts';
import type { Scope } from './scope.ts';
import { execute } from './statements.ts';

/**
 * Follows a file or a cell at the top level of a module. Gives where it says `tuckpoint: idempotent`, if it does.
 * `code` is the source as plain Python, line for line.
 */
export function runPython(py: Interpreter, source: Source, scope: Scope, code = source.text): Location | undefined {
  py.budget.spend('characters of source', source.text.length);
  const parsed = parsePython(code);
  py.budget.spend('steps of the parser', parsed.steps);
  if ('errorAt' in parsed) {
    py.recorder.at({ source, line: parsed.errorAt }, () =>
      py.recorder.unknown('has Python that cannot be parsed', { noStatement: true }),
    );
    return undefined;
  }
  py.budget.nested(() => py.within({ scope, source, finalizers: [] }, () => execute(py, parsed.body)));
  return parsed.idempotentAt ? locationOf({ source, line: parsed.idempotentAt }) : undefined;
}
