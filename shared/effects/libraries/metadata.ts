import { FOUND, hole } from '../holes.ts';
import type { Metadata } from '../metadata.ts';
import type { Call } from '../python/call.ts';
import type { Interpreter } from '../python/interpreter.ts';
import { Data, found, type Value } from '../python/values.ts';
import { takingAny, type Model } from './library.ts';

/** The answer to a question about a comment, a schema or a table's columns. */
export function lookUp(py: Interpreter, kind: Metadata, name?: string): Value {
  py.recorder.metadata.lookUp(kind, name);
  return found();
}

type NameOf = (call: Call) => string | undefined;

/** A call that does what `model` does, and gets this metadata. Without `nameOf`, it may be that of anything. */
export const getting = (kind: Metadata, model: Model, nameOf?: NameOf): Model =>
  takingAny((call) => {
    lookUp(call.py, kind, nameOf?.(call));
    const answer = call.py.apply(model, call);
    if (answer instanceof Data && kind !== 'secret') answer.taint |= FOUND;
    return answer;
  });

/** As `getting`, for a call that changes it. */
export const changing = (kind: Metadata, model: Model, nameOf?: NameOf): Model =>
  takingAny((call) => (call.py.recorder.changeMetadata(kind, nameOf?.(call)), call.py.apply(model, call)));

/** The key of a Databricks secret. Its scope may be a vault's, where another client writes it by this key alone. */
export const secretKey: NameOf = (call) => call.text(1, 'key') ?? hole();
