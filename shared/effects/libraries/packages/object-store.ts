import { taintOfListing } from '../../fresh-names.ts';
import { hole, taintIn, type Taint } from '../../holes.ts';
import type { Listing } from '../../listings.ts';
import type { Call } from '../../python/call.ts';
import { pickFrom, whole } from '../../python/entries.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { Data, found, plain, PyObject, type Items, type Value } from '../../python/values.ts';
import { deleteFile, Exists, readFile, targetOf, writeFile } from '../files.ts';
import type { Model } from '../library.ts';
import { allEntries } from '../standard/listing.ts';
import { mayBeSet } from './computing.ts';
import { reply } from './models.ts';

/** A client for one bucket, folder or object in cloud storage. Its methods are listed under its `type`. */
export class Stored extends PyObject {
  readonly type: string;
  readonly uri: string;

  constructor(type: string, uri: string) {
    super();
    this.type = type;
    this.uri = uri;
    this.taint = taintIn(uri);
  }

  override truth(): boolean {
    return true;
  }

  override merge(other: PyObject): PyObject | undefined {
    return other instanceof Stored && other.type === this.type && other.uri === this.uri ? this : undefined;
  }
}

export const uriOf = ({ self }: Call): string => (self instanceof Stored ? self.uri : hole());

/** An argument that names something, and that must have been given. */
export const nameIn = (call: Call, position: number, ...names: string[]): string =>
  call.text(position, ...names) ?? hole();

/** Any number of objects whose URIs start like this. */
export function listing(py: Interpreter, type: string, prefix: string): Value {
  return allEntries(py, noteListing(py, prefix), new Stored(type, prefix + hole(taintOfKeys(py, prefix))));
}

const noteListing = (py: Interpreter, prefix: string) =>
  py.recorder.list(targetOf(py, prefix.endsWith('/') ? prefix : prefix + hole()));

/** A prefix may end in the middle of a name. */
const taintOfKeys = (py: Interpreter, prefix: string) =>
  taintOfListing(py.recorder, targetOf(py, prefix.replace(/[^/]*$/, '')));

export type Locate = (call: Call) => string;

/** A reply that holds a listing, or the pages of one. */
class Listed extends Data {
  readonly #listing: Listing;

  constructor(of: Listing, taint: Taint) {
    super(taint);
    this.#listing = of;
  }

  override items(): Items {
    return whole({ known: [], rest: this.distinct() }, this.#listing);
  }

  override item(py: Interpreter, key: Value): Value {
    if (typeof key !== 'string') pickFrom(this.items());
    return key === 'Contents' ? this : super.item(py, key);
  }

  override attribute(py: Interpreter, name: string): Value {
    return name === 'get' ? py.native((call) => this.item(py, call.arg(0) ?? null)) : super.attribute(py, name);
  }

  override distinct(): PyObject {
    return new Listed(this.#listing, this.taint);
  }
}

/** Gives the names that start with a prefix, as plain data. */
export const lists =
  (locate: Locate): Model =>
  (call) => {
    const prefix = locate(call);
    const entries = noteListing(call.py, prefix);
    if (mayBeSet(call, 'MaxKeys', 'PaginationConfig', 'max_results')) entries.isPickedFrom = true;
    return new Listed(entries, found(reply(call)).taint | taintOfKeys(call.py, prefix));
  };

/** Gives an object's content, or puts it in the file or file object that `into` finds. */
export const gets =
  (locate: Locate, into?: (call: Call) => Value | undefined): Model =>
  (call) => {
    const content = found(readFile(call.py, locate(call)), reply(call));
    const file = into?.(call);
    if (file !== undefined) writeFile(call.py, file, { content });
    return content;
  };

/** Writes an object, from the arguments or from the file or object that `from` finds. */
export const puts =
  (locate: Locate, from?: (call: Call) => Value | undefined, modeOf: (call: Call) => string = () => 'w'): Model =>
  (call) => {
    const source = from?.(call);
    const content = plain(reply(call), source === undefined ? null : readFile(call.py, source));
    writeFile(call.py, locate(call), { content, mode: modeOf(call) });
    return content;
  };

export const exists =
  (locate: Locate): Model =>
  (call) =>
    new Exists(call.py, locate(call), { isOfOneKind: true });

export const deletes =
  (locate: Locate): Model =>
  (call) => {
    const { py } = call;
    const uri = locate(call);
    const schemeOf = (name: string) => name.split(':')[0];
    const ownSchemes = ['file', 'http', 'https', schemeOf(targetOf(py, uri).name)];
    // A mount or a volume is another name for some bucket, and the code does not say which.
    if (py.recorder.reads.some(({ target }) => target.kind === 'path' && !ownSchemes.includes(schemeOf(target.name))))
      py.recorder.outside('deletes a file that it may also read', { removes: true });
    // A key is no folder, so this never shows that what is below it is gone.
    else py.maybe(() => deleteFile(py, uri));
    return reply(call);
  };
