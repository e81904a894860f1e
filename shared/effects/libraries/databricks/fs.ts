import { copiedTo, taintOfListing } from '../../fresh-names.ts';
import { asName, FRESH, hole, isKnown, taintIn, type Taint } from '../../holes.ts';
import type { Listing } from '../../listings.ts';
import type { Call } from '../../python/call.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { Data, truthOf, type Value } from '../../python/values.ts';
import { taintOfRows } from '../../rows.ts';
import { readTarget } from '../../sql/tables.ts';
import { path } from '../../uris.ts';
import { noteContent } from '../files.ts';
import { inert, property, repeatable, type Library } from '../library.ts';
import { Handle } from '../spark/handle.ts';
import { allEntries } from '../standard/listing.ts';

const FILE_INFO = 'dbutils.FileInfo';

/** Any entry of a folder, so that no two uses are taken for the same one. */
class FileInfo extends Handle {
  readonly #folder: string;
  readonly #taintOfName: Taint;
  readonly listing: Listing;

  constructor(folder: string, taintOfName: Taint, listing: Listing) {
    super(FILE_INFO, taintIn(folder));
    this.listing = listing;
    this.#folder = folder.replace(/\/$/, '');
    this.#taintOfName = taintOfName;
  }

  get name(): string {
    return asName(hole(this.#taintOfName));
  }

  get path(): string {
    return `${this.#folder}/${hole(this.#taintOfName)}`;
  }

  override item(py: Interpreter, key: Value): Value {
    return key === 0 ? this.path : super.item(py, key);
  }
}

const pathAt = (call: Call, position: number, ...names: string[]) => call.text(position, ...names) ?? hole();
const source = (call: Call) => path(pathAt(call, 0, 'from_', 'source', 'src'));

function copy(call: Call): Value {
  const { recorder } = call.py;
  const to = pathAt(call, 1, 'to', 'dest', 'dst');
  // Whatever else is in a folder stays there.
  const isIntoFolder = truthOf(call.arg(2, 'recurse') ?? false) !== false || to.endsWith('/');
  recorder.read(source(call));
  recorder.write(copiedTo(recorder, source(call), path(to)), {
    operation: 'overwrite',
    ...(isIntoFolder && { where: [hole()] }),
  });
  return new Data();
}

const changesMount = repeatable('changes a mount');

export const FILE_SYSTEM: Library = {
  'dbutils.fs.ls'(call) {
    const folder = pathAt(call, 0, 'dir', 'path');
    call.py.flow.mayRaise();
    call.py.dependsOn(folder);
    const listing = call.py.recorder.list(path(folder));
    return allEntries(call.py, listing, new FileInfo(folder, taintOfListing(call.py.recorder, path(folder)), listing));
  },
  'dbutils.fs.head': (call) => new Data(taintOfRows(readTarget(call.py, path(pathAt(call, 0, 'file')))) & FRESH),
  'dbutils.fs.put'(call) {
    const overwrites = truthOf(call.arg(2, 'overwrite') ?? false);
    const doubt = 'writes a file, which fails if an attempt has written it';
    const target = path(pathAt(call, 0, 'file'));
    noteContent(call.py, call.arg(1, 'contents') ?? null);
    call.py.recorder.write(target, overwrites ? { operation: 'overwrite' } : { operation: 'create', doubt });
    return new Data();
  },
  'dbutils.fs.cp': copy,
  'dbutils.fs.mv'(call) {
    copy(call);
    call.py.recorder.write(source(call), { operation: 'delete' });
    return new Data();
  },
  'dbutils.fs.rm'(call) {
    call.py.recorder.write(path(pathAt(call, 0, 'dir', 'path')), { operation: 'delete' });
    return new Data();
  },
  'dbutils.fs.mkdirs': (call) => (call.py.recorder.makeFolder(path(pathAt(call, 0, 'dir', 'path'))), new Data()),
  'dbutils.fs.{mounts,refreshMounts,help}': inert,
  'dbutils.fs.{mount,updateMount}'(call) {
    const [from, point] = [pathAt(call, 0, 'source'), pathAt(call, 1, 'mount_point', 'mountPoint')];
    if (isKnown(from)) call.py.recorder.mounts.set(path(point).name, path(from).name);
    return changesMount(call);
  },
  'dbutils.fs.unmount': changesMount,
  [`${FILE_INFO}.path`]: property((_, self) => (self as FileInfo).path),
  [`${FILE_INFO}.name`]: property((_, self) => (self as FileInfo).name),
  [`${FILE_INFO}.size`]: property(() => new Data()),
  [`${FILE_INFO}.modificationTime`]: property(({ recorder }, self) => {
    (self as FileInfo).listing.datedAt ??= recorder.writes.length;
    return new Data();
  }),
  [`${FILE_INFO}.{isDir,isFile}`]: () => new Data(),
};
