import { posix } from 'node:path';
import { hole, isKnown, RANDOM } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { list, Sequence, unordered } from '../../python/containers.ts';
import { External } from '../../python/external.ts';
import { Module } from '../../python/imports.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { runPython } from '../../python/run.ts';
import { Data, plain, PyObject, type Value } from '../../python/values.ts';
import { orUnreadable } from '../../task-code.ts';
import { readFile } from '../files.ts';
import { inert, property, pure, tainted, takingAny, type Library, type Model } from '../library.ts';
import { exit } from './builtins.ts';
import { identity, nothing, perTask } from './known.ts';
import { Path } from './pathlib.ts';
import { absolute } from './paths.ts';
import { open } from './streams.ts';

// The process, and how it finds modules and their files.

const argvOf = perTask((py) => {
  const { entry } = py.code;
  if (entry.kind !== 'python' && entry.kind !== 'wheel') return list(py, [], hole());
  return list(py, [entry.kind === 'python' ? entry.path : hole(), ...entry.argv]);
});

function importModule(py: Interpreter, name: string, anchor = ''): Value {
  const level = /^\.*/.exec(name)![0].length;
  const base = level > 0 ? anchor.split('.').slice(0, anchor.split('.').length - level + 1) : [];
  const full = [...base, name.slice(level)].filter(Boolean).join('.');
  if (isKnown(full)) return py.task.modules.import(py, full);
  py.recorder.unknown('imports a module whose name cannot be worked out');
  return new External('importlib.import_module()');
}

const SPEC = 'importlib.util.spec_from_file_location()';

/** Follows a module's file in that module. Gives whether it could be read. */
function runModule(py: Interpreter, module: Value): boolean {
  if (!(module instanceof Module)) return false;
  const file = absolute(py, py.text(module.scope.names.get('__file__')?.value ?? hole()));
  const text = isKnown(file) ? orUnreadable(() => py.workspace.file(file)) : undefined;
  if (typeof text === 'string') runPython(py, { file, text }, module.scope);
  return typeof text === 'string';
}

/** Which modules are loaded is not known. To put one there changes what an import means, which is unknown. */
class LoadedModules extends PyObject {
  readonly type = 'sys.modules';

  override item(py: Interpreter, key: Value): Value {
    py.flow.mayRaise();
    let { scope } = py.frame;
    while (scope.parent) scope = scope.parent;
    if (key !== '__main__') return importModule(py, py.text(key));
    return scope.names.get('__name__')?.value === key
      ? Object.assign(new Module(py, key, undefined), { scope })
      : new External(key);
  }

  override deleteItem(): void {}
}

/** A file that is shipped in a package of the owner's. */
function resource({ py, args, keywords }: Call): Path {
  const [anchor = keywords.get('package') ?? keywords.get('anchor') ?? null, ...names] = args;
  const module = typeof anchor === 'string' && isKnown(anchor) ? py.task.modules.import(py, anchor) : anchor;
  const file = module instanceof Module ? module.scope.names.get('__file__')?.value : undefined;
  const folder =
    module instanceof Module ? (module.folders[0] ?? (typeof file === 'string' && posix.dirname(file))) : '';
  return new Path(
    [folder || hole(), ...[...names, keywords.get('resource')].slice(0, 1).map((one) => py.text(one ?? ''))].join('/'),
  );
}

/** `builtins`, whose attributes are listed by their bare names. */
class Builtins extends PyObject {
  readonly type = 'module';

  override attribute(py: Interpreter, name: string): Value {
    return py.member(name);
  }

  override setAttribute(py: Interpreter, name: string, value: Value): void {
    if (py.libraries.lists(name)) py.patches.set(name, value);
    else py.recorder.unknown('adds a built-in of its own');
  }
}

const random = tainted(RANDOM);
const fresh: Model = takingAny((call) => plain(...call.values, hole(RANDOM)));

/** Leaves the list that it is given with its items, and these others, in no order. */
const rearranging: Model = (call) => {
  const [target = null, ...added] = call.args;
  if (!(target instanceof Sequence)) return call.py.compute(call);
  target.slot.set(unordered(target.items(), { known: added.slice(0, 1) }));
  return join(target.items().rest ?? null, new Data());
};

export const SYSTEM: Library = {
  'sys.argv': property(argvOf),
  'sys.path': property((py) => py.task.modules.path),
  'sys.modules': property(() => new LoadedModules()),
  'sys.modules.{keys,pop}': inert,
  'sys.modules.get': (call) => join(null, call.py.item(call.self ?? null, call.arg(0) ?? null)),
  'sys.{version,version_info,platform,executable,prefix,base_prefix,maxsize,float_info,byteorder,flags,implementation}':
    property(() => new Data()),
  'sys.{exc_info,exception,getsizeof,getrecursionlimit,setrecursionlimit,getdefaultencoding,getfilesystemencoding}':
    inert,
  'sys.intern': identity,
  'atexit.register': (call) => {
    const [{ py }, callee = null, ...args] = [call, ...call.args];
    py.task.defer(() => py.maybe(() => py.call(callee, call.with({ args }))));
    return callee;
  },
  '{sys.exit,os._exit}': exit,
  'site.addsitedir': (call) => (call.py.task.modules.path.extend({ known: [call.text(0) ?? ''] }), null),
  'site.{getsitepackages,getusersitepackages}': inert,
  builtins: property(() => new Builtins()),
  'builtins.__name__': property(() => 'builtins'),
  '__future__.*': inert,

  'importlib.import_module': (call) => importModule(call.py, call.text(0, 'name') ?? '', call.text(1, 'package')),
  __import__: (call) => {
    const name = call.text(0, 'name') ?? '';
    const module = importModule(call.py, name);
    return call.arg(3, 'fromlist') ? module : importModule(call.py, name.split('.')[0]!);
  },
  'importlib.reload': ({ py, args: [module = null] }) => (runModule(py, module), module),
  'importlib.util.find_spec': () => new External('importlib.util.find_spec()'),
  'importlib.util.spec_from_file_location': (call) => new External(SPEC, { made: call }),
  'importlib.util.module_from_spec': ({ py, args: [spec] }) => {
    const made = spec instanceof External && spec.path === SPEC ? spec.made : undefined;
    const file = made?.text(1, 'location');
    return file ? new Module(py, made!.text(0, 'name') ?? '', file) : new External('importlib.util.module_from_spec()');
  },
  [`${SPEC}.loader.exec_module`]: (call) => {
    if (!runModule(call.py, call.arg(0, 'module') ?? null))
      call.py.recorder.unknown('runs a module that cannot be read');
    return null;
  },
  'importlib.invalidate_caches': nothing,
  '{importlib.metadata.version,importlib.metadata.PackageNotFoundError,pkg_resources.get_distribution,pkg_resources.parse_version}':
    inert,
  'importlib.resources.{files,path}': resource,
  'importlib.resources.as_file': identity,
  '{importlib.resources.read_text,importlib.resources.read_binary,pkgutil.get_data,pkg_resources.resource_string}': (
    call,
  ) => readFile(call.py, resource(call)),
  '{importlib.resources.open_text,importlib.resources.open_binary,pkg_resources.resource_stream}': (call) =>
    open(call.py, resource(call)),
  'pkg_resources.resource_filename': (call) => resource(call).path,
  importlib_resources: 'importlib.resources',

  'os.{cpu_count,uname,getlogin,getuid,getgid,geteuid,strerror,get_terminal_size,fsencode,fsdecode}': inert,
  '{platform,getpass,sysconfig,tracemalloc,resource,errno,stat,locale,keyword}.*': inert,
  'gc.{collect,enable,disable,isenabled,get_count,set_threshold}': inert,
  '{os.getpid,os.getppid,os.urandom,os.times,uuid.uuid1,uuid.uuid4,uuid.uuid7,uuid.getnode}': fresh,
  'uuid.{UUID,uuid3,uuid5}': inert,
  '{random,secrets}.*': random,
  'random.shuffle': (call) => {
    const [target] = call.args;
    if (target instanceof Sequence) target.slot.set({ known: [], rest: random(call) });
    else if (target instanceof Data) target.taint |= RANDOM;
    return null;
  },
  'heapq.{heappush,heappop,heapify,heappushpop,heapreplace}': rearranging,
  'bisect.{insort,insort_left,insort_right}': rearranging,
  '{heapq.*,bisect.*,graphlib.*,signal.signal,signal.alarm}': pure,
};
