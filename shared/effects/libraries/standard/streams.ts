import { Slot } from '../../flow.ts';
import { DAY, hole, isKnown } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { list, MAX_ITEMS, valuesIn } from '../../python/containers.ts';
import { External } from '../../python/external.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { derive, plain, taintOf, type Items, type Value } from '../../python/values.ts';
import { noteContent, pathText, readFile, Stream, writeFile } from '../files.ts';
import { inert, madeBy, methods, property, takingAny, type Library, type Model } from '../library.ts';
import { Unpickled } from '../unpickled.ts';
import { isKnownText, nothing } from './known.ts';

// File objects, and the formats that are read from and written to them.

class File extends Stream {
  readonly type = 'io.IOBase';
  /** Absent for a buffer in memory. */
  readonly path?: string;
  /** What is left to read. Once any of it has been read or written, that is unknown. */
  readonly #left: Slot<Value>;

  constructor(py: Interpreter, content: Value, path?: string) {
    super();
    this.path = path;
    this.#left = new Slot<Value>(py.flow, content, (a, b) => plain(a, b));
  }

  override parts(): readonly Value[] {
    return [this.#left.value];
  }

  override truth(): boolean {
    return true;
  }

  override content(py: Interpreter): Value {
    const { value } = this.#left;
    py.flow.mayRaise();
    this.#left.set(plain(value));
    return value;
  }

  override write(py: Interpreter, content: Value): void {
    this.#left.set(plain(this.#left.value, content));
    if (this.path === undefined) return;
    noteContent(py, content);
    py.recorder.dependsOn(taintOf(content) & DAY);
    py.flow.mayRaise();
  }

  override items(py: Interpreter): Items {
    const content = this.content(py);
    const lines = isKnownText(content) ? content.split(/(?<=\n)/).filter(Boolean) : undefined;
    return lines && lines.length <= MAX_ITEMS ? { known: lines } : { known: [], rest: plain(content) };
  }
}

/** A file counts as read or written from when it is opened. */
export function open(py: Interpreter, file: Value, mode = 'r'): Value {
  if (file instanceof Stream) return file;
  const has = (letters: RegExp) => !isKnown(mode) || letters.test(mode);
  const content = has(/r|a.*\+/) || !has(/[wax]/) ? readFile(py, file) : plain();
  if (has(/[wax+]/)) writeFile(py, file, { mode });
  return new File(py, content, pathText(py, file));
}

const opening: Model = (call) => {
  const { py } = call;
  py.escape(call.arg(-1, 'opener') ?? null);
  return open(py, call.arg(-1, 'fileobj') ?? call.arg(0, 'file', 'filename') ?? null, call.text(1, 'mode'));
};

/** Calls a method of anything that is like a file. */
const ask = (py: Interpreter, file: Value | undefined, name: string, ...args: Value[]) =>
  py.call(py.attribute(file ?? null, name), { args });

/** All that is left in the file object that a call is given first. */
export const loaded = (call: Call, ...names: string[]): Value => ask(call.py, call.arg(0, ...names), 'read');

/** `dump(value, file)`. */
export const dumping = (...names: string[]): Model =>
  takingAny((call) => {
    const [{ py }, file] = [call, call.arg(1, ...names)];
    const content = plain(py.compute(call.with({ args: call.args.slice(0, 1) })));
    return file ? (ask(py, file, 'write', content), null) : content;
  });

/** A `csv` writer. */
const writer: Model = (call) => new External('csv.writer()', { made: call });

const archive: Model = (call) => {
  const { py } = call;
  const file = call.arg(-1, 'fileobj') ?? call.arg(0, 'file', 'name') ?? null;
  // A tar's mode has its compression after it, whose letters are no mode.
  const opened = open(py, file, call.text(1, 'mode')?.split(/[:|]/)[0] || 'r');
  return new External('zipfile.ZipFile()', { made: call.with({ args: [opened] }) });
};

const extracting =
  (position: number): Model =>
  (call) => {
    const member = position > 0 ? call.text(0, 'member') : hole();
    const path = `${call.text(position, 'path') ?? '.'}/${member}`;
    writeFile(call.py, path, { content: call.self });
    return path;
  };

export const STREAMS: Library = {
  '{open,io.open,io.FileIO,codecs.open,gzip.open,gzip.GzipFile,bz2.open,bz2.BZ2File,lzma.open,lzma.LZMAFile}': opening,
  'io.{StringIO,BytesIO}': (call) => new File(call.py, call.arg(0, 'initial_value', 'initial_bytes') ?? ''),
  'io.{TextIOWrapper,BufferedReader,BufferedWriter}': (call) => call.arg(0, 'buffer', 'raw') ?? null,
  'sys.{stdout,stderr,__stdout__,__stderr__}': property((py) => new File(py, '')),
  ...methods<File>('io.IOBase', {
    read: (self, call) => (call.values.length > 0 ? plain(self.content(call.py)) : self.content(call.py)),
    '{readline,read1,peek,readinto,seek,tell,getvalue,getbuffer}': (self, { py }) => plain(self.content(py)),
    readlines: (self, { py, values }) => {
      const { known, rest } = self.items(py);
      return values.length > 0 ? list(py, [], plain(self)) : list(py, known, rest);
    },
    '{write,truncate}': (self, call) => (self.write(call.py, call.arg(0) ?? null), plain()),
    writelines: (self, { py, args: [lines = null] }) => (self.write(py, join(...valuesIn(py.items(lines)))), null),
  }),
  'io.IOBase.{close,flush,reconfigure}': nothing,
  'io.IOBase.{fileno,isatty,readable,writable,seekable}': inert,
  'io.IOBase.{closed,mode,encoding}': property(() => plain()),
  'io.IOBase.buffer': property((_py, self = null) => self),
  'io.IOBase.name': property((_py, self) => (self instanceof File ? self.path : undefined) ?? plain()),

  'csv.*': inert,
  'csv.{reader,DictReader}': (call) => plain(...valuesIn(call.py.items(call.arg(0, 'f') ?? null))),
  'csv.{writer,DictWriter}': writer,
  'csv.writer().{writerow,writerows,writeheader}': (call) =>
    ask(call.py, madeBy(call)?.arg(0, 'f'), 'write', plain(call.py.compute(call))),

  '{pickle,marshal,cloudpickle,dill}.load': (call) => new Unpickled(plain(loaded(call, 'file'))),
  '{pickle,marshal,cloudpickle,dill}.dump': dumping('file'),
  '{pickle,marshal,cloudpickle,dill}.loads': takingAny((call) => new Unpickled(derive(...call.values))),
  '{pickle,marshal,cloudpickle,dill}.dumps': takingAny((call) => derive(...call.values)),
  '{gzip,bz2,lzma}.{compress,decompress}': inert,

  '{zipfile.ZipFile,tarfile.open,tarfile.TarFile}': archive,
  'zipfile.ZipFile().{namelist,infolist,getinfo,read,testzip,printdir,setpassword,close}': inert,
  'zipfile.ZipFile().{getnames,getmembers,getmember,gettarinfo,list,next,__iter__,writestr,addfile}': inert,
  'zipfile.ZipFile().{open,extractfile}': (call) => new File(call.py, plain(call.self ?? null)),
  'zipfile.ZipFile().{write,add}': (call) => plain(readFile(call.py, call.arg(0, 'filename', 'name') ?? null)),
  'zipfile.ZipFile().extract': extracting(1),
  'zipfile.ZipFile().extractall': extracting(0),
  '{zipfile.is_zipfile,zipfile.ZipInfo,zipfile.BadZipFile,tarfile.is_tarfile,tarfile.TarInfo}': inert,
};
