import { RANDOM } from '../../holes.ts';
import type { Arguments, Call } from '../../python/call.ts';
import { Instance } from '../../python/classes.ts';
import { collect, entriesIn, list, tuple, unordered } from '../../python/containers.ts';
import { External } from '../../python/external.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { Data, derive, PyObject, type Items, type Value } from '../../python/values.ts';
import { inert, madeBy, methods, pure, tainted, takingAny, type Library, type Model } from '../library.ts';
import { listOf } from './containers.ts';
import { swallowing } from './contexts.ts';
import { iterablesOf, zip } from './iteration.ts';
import { identity, inOrder, nothing } from './known.ts';

/**
 * Follows a function that runs beside its caller. Nothing that it does is sure to come before what the caller does
 * next, and an exception in it does not stop the caller.
 */
function inBackground(py: Interpreter, callee: Value, given: Arguments): Value {
  const results: Value[] = [];
  py.maybe(() => swallowing(py, () => results.push(py.call(callee, given))));
  return join(...results);
}

class Future extends PyObject {
  readonly type = 'concurrent.futures.Future';
  readonly result: Value;

  constructor(result: Value) {
    super();
    this.result = result;
  }

  override parts(): readonly Value[] {
    return [this.result];
  }

  override truth(): boolean {
    return true;
  }

  override merge(other: PyObject): PyObject | undefined {
    return other instanceof Future ? new Future(join(this.result, other.result)) : undefined;
  }
}

/** A call from `args` and `kwargs` that are given as a tuple and a dict. */
function spread(py: Interpreter, args: Value | undefined, keywords?: Value): Arguments {
  const { known, rest } = inOrder(py, args ?? undefined);
  const entries = entriesIn(py, keywords ?? null);
  const named = [...entries.known].map(
    ([key, { value, sure }]) => [py.text(key), sure ? value : join(value, new Data())] as const,
  );
  return { args: known, moreArgs: rest, keywords: new Map(named), moreKeywords: entries.rest?.value };
}

const submit: Model = takingAny((call) =>
  inBackground(call.py, call.arg(0) ?? null, call.with({ args: call.args.slice(1), self: undefined })),
);

function mapOver(call: Call, argumentLists: Items): Value {
  const { py } = call;
  const run = (args: Value) => inBackground(py, call.arg(0, 'fn', 'func') ?? null, spread(py, args));
  const results = listOf(
    py,
    collect(py, (add) => py.each(listOf(py, argumentLists), (args) => add(run(args)))),
  );
  py.flow.mayRaise();
  return results;
}

const map: Model = (call) => mapOver(call, zip(call.py, [inOrder(call.py, call.arg(1, 'iterable'))]));
const starmap: Model = (call) => mapOver(call, inOrder(call.py, call.arg(1, 'iterable')));
const apply: Model = (call) =>
  inBackground(call.py, call.arg(0, 'func') ?? null, spread(call.py, call.arg(1, 'args'), call.arg(2, 'kwds')));

const later =
  (model: Model): Model =>
  (call) => {
    const result = call.py.apply(model, call);
    for (const name of ['callback', 'error_callback']) call.py.escape(call.keywords.get(name) ?? null, derive(result));
    return new Future(result);
  };

const pool =
  (path: string): Model =>
  (call) => {
    const initializer =
      call.arg(-1, 'initializer') ?? call.args.find((one) => one instanceof PyObject && one.type === 'function');
    if (initializer) call.py.escape(initializer, derive(...call.values));
    return new External(`${path}()`, { made: call.with({ args: [], keywords: new Map() }) });
  };

const inNoOrder: Model = (call) => listOf(call.py, unordered(call.py.items(call.arg(0, 'fs') ?? null)));
const waiting: Model = (call) => tuple(call.py, [inNoOrder(call), inNoOrder(call)]);

const THREADS = '{threading.Thread,multiprocessing.Process}';
const [EXECUTOR, POOL, LOOP] = ['concurrent.futures.Executor', 'multiprocessing.Pool', 'asyncio.AbstractEventLoop'];
const SIGNALS = '{Lock,RLock,Event,Condition,Semaphore,BoundedSemaphore,Barrier}';

export const CONCURRENCY: Library = {
  'concurrent.futures.{,thread.,process.}{ThreadPoolExecutor,ProcessPoolExecutor}': pool(EXECUTOR),
  [`${EXECUTOR}().submit`]: takingAny((call) => new Future(submit(call))),
  [`${EXECUTOR}().map`]: (call) => mapOver(call, zip(call.py, iterablesOf(call, 1))),
  [`${EXECUTOR}().shutdown`]: nothing,
  '{concurrent.futures,asyncio}.as_completed': inNoOrder,
  'concurrent.futures.wait': waiting,
  'concurrent.futures.{TimeoutError,CancelledError}': inert,
  ...methods<Future>('concurrent.futures.Future', {
    '{result,get}': (self, { py }) => (py.flow.mayRaise(), self.result),
    '{exception,done,running,cancel,cancelled,ready,successful,wait}': () => new Data(),
    add_done_callback: (self, { py, args: [callback = null] }) => inBackground(py, callback, { args: [self] }),
  }),

  'multiprocessing.{Pool,pool.Pool,pool.ThreadPool,dummy.Pool}': pool(POOL),
  [`${POOL}().{map,imap}`]: map,
  [`${POOL}().imap_unordered`]: (call) => listOf(call.py, unordered(call.py.items(map(call)))),
  [`${POOL}().starmap`]: starmap,
  [`${POOL}().apply`]: apply,
  [`${POOL}().map_async`]: later(map),
  [`${POOL}().starmap_async`]: later(starmap),
  [`${POOL}().apply_async`]: later(apply),
  [`${POOL}().{close,join,terminate}`]: nothing,
  'multiprocessing.get_context': ({ py }) => py.member('multiprocessing'),
  'multiprocessing.{cpu_count,set_start_method,freeze_support}': inert,

  [THREADS]: takingAny((call) => new External('threading.Thread()', { made: call })),
  [`${THREADS}().{start,run}`]: (call) => {
    const { py, self } = call;
    const made = madeBy(call);
    if (made) inBackground(py, made.arg(1, 'target') ?? null, spread(py, made.arg(3, 'args'), made.arg(4, 'kwargs')));
    else if (self instanceof Instance) inBackground(py, self.of.find('run', self) ?? null, {});
    return null;
  },
  [`${THREADS}().__init__`]: pure,
  [`${THREADS}().{join,is_alive,setDaemon,getName,setName,terminate}`]: inert,
  [`{threading,multiprocessing,asyncio}.${SIGNALS}`]: inert,
  '{threading.local,threading.active_count,multiprocessing.Manager,multiprocessing.Queue,asyncio.Queue,queue.*}': inert,
  '{threading.get_ident,threading.current_thread,multiprocessing.current_process}': tainted(RANDOM),

  // A coroutine is followed where it is called, so awaiting one only hands on its result.
  'asyncio.{run,create_task,ensure_future,wait_for,shield}': identity,
  'asyncio.gather': takingAny(({ py, args, moreArgs }) => list(py, args, moreArgs)),
  'asyncio.wait': waiting,
  'asyncio.to_thread': submit,
  'asyncio.{sleep,set_event_loop,timeout,TimeoutError,CancelledError,iscoroutinefunction}': inert,
  'asyncio.{get_event_loop,get_running_loop,new_event_loop,TaskGroup}': pool(LOOP),
  [`${LOOP}().{run_until_complete,create_task}`]: identity,
  [`${LOOP}().run_in_executor`]: takingAny((call) => submit(call.with({ args: call.args.slice(1) }))),
  [`${LOOP}().{close,is_running,is_closed}`]: inert,
  [`${LOOP}().time`]: tainted(RANDOM),
  'nest_asyncio.apply': nothing,
};
