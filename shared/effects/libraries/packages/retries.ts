import type { Call } from '../../python/call.ts';
import { list } from '../../python/containers.ts';
import { Native } from '../../python/external.ts';
import { Bound, PyFunction } from '../../python/functions.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import { Data, type Items, type Value } from '../../python/values.ts';
import { pure, type Library, type Model } from '../library.ts';
import { Cached } from '../standard/cache.ts';
import { reply } from './models.ts';

const isFunction = (value: Value | undefined) =>
  value instanceof PyFunction || value instanceof Native || value instanceof Bound;

/** A decorator that may be written with options or without. The functions among its options may be called. */
const decorating =
  (wrap: (py: Interpreter, wrapped: Value) => Value, mayBeBare = true): Model =>
  (call) => {
    const { py, args } = call;
    if (mayBeBare && args.length === 1 && isFunction(args[0])) return wrap(py, args[0]!);
    reply(call);
    return py.native((inner) => wrap(py, inner.arg(0) ?? null));
  };

/** Leaves what the function does as it is. */
export const decorator = decorating((_py, wrapped) => wrapped);

/** The function runs again after it has raised, from whatever it had changed by then. */
function callAgain(callee: Value, call: Call): Value {
  const { py } = call;
  const results: Value[] = [];
  const attempt = () => {
    const result = py.call(callee, call);
    if (py.flow.alive) results.push(result);
  };
  py.flow.attempt(attempt, () => {}, attempt);
  return join(...results);
}

const retrying = (_py: Interpreter, wrapped: Value) =>
  new Native((call) => callAgain(wrapped, call), { isMethod: true });
const callsFirst: Model = (call) => callAgain(call.arg(0) ?? null, call.with({ args: call.args.slice(1) }));

/** It is called with a function, or iterated for attempts that are context managers. */
class Retrying extends Native {
  override items(): Items {
    return { known: [new Data()], rest: new Data() };
  }
}

export const RETRIES: Library = {
  'tenacity.*': pure,
  '{tenacity.retry,retrying.retry}': decorating(retrying),
  '{retry.retry,retry.api.retry,backoff.on_exception,backoff.on_predicate,stamina.retry,databricks.sdk.retries.retried}':
    decorating(retrying, false),
  'tenacity.{,Async}Retrying': (call) => (reply(call), new Retrying(callsFirst)),
  'retry.api.retry_call': (call) => {
    const { py } = call;
    const [args, keywords] = [call.arg(1, 'fargs') ?? list(py, []), call.arg(2, 'fkwargs') ?? undefined];
    const { known, rest } = py.items(args);
    const moreKeywords = keywords === undefined ? undefined : py.item(keywords, new Data());
    return callAgain(
      call.arg(0, 'f') ?? null,
      call.with({ args: known, moreArgs: rest, keywords: new Map(), moreKeywords }),
    );
  },
  'backoff.{expo,fibo,constant,runtime,full_jitter,random_jitter}': pure,
  '{ratelimit.{limits,sleep_and_retry},numba.{jit,njit},loguru.logger.catch,typeguard.typechecked}': decorator,
  'cachetools.func.*': decorating((py, wrapped) => new Cached(py, wrapped)),
  'cachetools.cached': (call) => {
    const hasOwnKey = call.arg(1, 'key') !== undefined;
    return decorating((py, wrapped) => new Cached(py, wrapped, { hasOwnKey }), false)(call);
  },
  'cachetools.{TTL,LRU,LFU}Cache': pure,
};
