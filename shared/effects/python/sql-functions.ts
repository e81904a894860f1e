import type { Taint } from '../holes.ts';
import type { Site } from '../sites.ts';
import { Module } from './imports.ts';
import type { Interpreter } from './interpreter.ts';
import { repeat } from './loops.ts';
import { runPython } from './run.ts';
import { Data, taintOf } from './values.ts';

/** Follows the body of a `CREATE FUNCTION … LANGUAGE PYTHON`, which is called once for each row. */
export function callSqlFunction(py: Interpreter, parameters: readonly string[], body: string, at: Site): Taint {
  const { scope } = new Module(py, 'udf', undefined);
  // The body keeps the lines that it has in the SQL.
  const head = `${'\n'.repeat(Math.max(0, at.line - 2))}def udf(${parameters.join(', ')}):\n`;
  runPython(py, at.source, scope, head + body.replace(/^/gm, ' '));
  const callee = scope.names.get('udf')?.value ?? null;
  let taint = 0;
  repeat(py, () => py.maybe(() => (taint |= taintOf(py.call(callee, { moreArgs: new Data() })))));
  return taint;
}
