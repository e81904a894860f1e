import { taintOfListing } from '../../fresh-names.ts';
import { asName, hole, isKnown } from '../../holes.ts';
import type { Listing } from '../../listings.ts';
import { Sequence, tuple, unordered } from '../../python/containers.ts';
import { listingOf, whole } from '../../python/entries.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import type { Items, Value } from '../../python/values.ts';
import { orUnreadable, Unreadable } from '../../task-code.ts';
import { isWritten, targetOf, workspacePathOf } from '../files.ts';

/** All that a listing gives, each like this one. */
export const allEntries = (py: Interpreter, listing: Listing | undefined, rest: Value | undefined): Sequence =>
  new Sequence(py, 'list', whole({ known: [], rest }, listing));

/** The names in a folder that fit a pattern, in no order. Only the owner's folders are looked into. */
export function namesIn(py: Interpreter, folder: string, pattern = '*'): Items {
  py.flow.mayRaise();
  py.dependsOn(folder, pattern);
  const listing = py.recorder.list(targetOf(py, folder));
  const taint = taintOfListing(py.recorder, targetOf(py, folder));
  const own = workspacePathOf(py, folder);
  const path = own && !isWritten(py, targetOf(py, folder)) ? own : undefined;
  const entries =
    path && isKnown(pattern) && /^[^*?[]*\*?[^*?[]*$/.test(pattern) && orUnreadable(() => py.workspace.list(path));
  // Whether a notebook is listed as a file, and under which extension, depends on the runtime.
  if (
    !entries ||
    entries instanceof Unreadable ||
    (!/\.(json|ya?ml|toml)$/.test(pattern) && entries.some(({ kind }) => kind === 'notebook'))
  )
    return whole({ known: [], rest: pattern.replace(/(\*|\?|\[[^\]]*\])+/g, () => asName(hole(taint))) }, listing);
  const [start = '', end] = pattern.split('*');
  const fits = (name: string) =>
    end === undefined ? name === start : name.startsWith(start) && name.slice(start.length).endsWith(end);
  return whole(unordered({ known: entries.map(({ name }) => name).filter(fits) }), listing);
}

/** Something made from each path that fits a pattern. */
export function glob(py: Interpreter, pattern: string, make: (path: string) => Value = (path) => path): Value {
  const at = pattern.lastIndexOf('/') + 1;
  const [written, name] = [pattern.slice(0, at), pattern.slice(at)];
  const folder = written.replace(/\*\*\/|[*?]+|\[[^\]]*\]/g, () => hole());
  const names = namesIn(py, folder || '.', name === '**' ? hole() : name);
  const rest = names.rest === undefined ? undefined : py.either([names.rest], (one) => make(folder + py.text(one)));
  return allEntries(py, listingOf(names), rest);
}

export function walk(py: Interpreter, top: string, make: (path: string) => Value = (path) => path): Value {
  py.dependsOn(top);
  const listing = py.recorder.list(targetOf(py, top));
  const taint = taintOfListing(py.recorder, targetOf(py, top));
  const names = () => allEntries(py, listing, asName(hole(taint)));
  return allEntries(py, listing, tuple(py, [make(top + hole()), names(), names()]));
}
