import { FRESH, isKnown, RANDOM } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Dict } from '../../python/containers.ts';
import { External } from '../../python/external.ts';
import { join } from '../../python/join.ts';
import { Data, derive, found, optionsOf, plain, taintOf, type Value } from '../../python/values.ts';
import { property, takingAny, type Library, type Model } from '../library.ts';

/** The last part of the name that was called. */
export const methodOf = ({ path }: Call): string => path.slice(path.lastIndexOf('.') + 1);

/** A service's answer. It holds neither the client nor an argument, though any function among those may be called. */
export function reply(call: Call): Data {
  return plain(call.py.compute(call, call.self));
}

/** Changes only the client, or what no task's result depends on. */
export const local = takingAny(reply);

/** Secrets, settings and who the caller is, which are the same in a rerun. */
const LASTING = /secret|\.get_parameters?$|current_user|get_caller_identity/i;

/** Asks a service for something through a client, and changes nothing there. */
export const asks = takingAny((call) => {
  call.py.dependsOn(...call.values);
  return LASTING.test(call.path) ? reply(call) : found(reply(call));
});

/** Has an effect that a rerun would have again. The reason names the call. */
export const acts = (does: string, more?: { removes?: true }): Model =>
  takingAny((call) => {
    const name = call.path
      .replace(/^\*\.|\(\)/g, '')
      .split('.')
      .slice(-2)
      .join('.');
    call.py.recorder.outside(`${does} (${name})`, more);
    return reply(call);
  });

/** Sets something that its arguments name, so that twice is as once unless a name is made afresh. */
export const sets = (does: string, namesOf = (call: Call): readonly (Value | undefined)[] => call.values): Model =>
  takingAny((call) => {
    const { recorder } = call.py;
    const taint = taintOf(...namesOf(call).map((name) => name ?? null));
    recorder.dependsOn(taint);
    if (taint & FRESH) recorder.outside(`${does} under a name that is made afresh`);
    else recorder.repeatable(does);
    return reply(call);
  });

/** As `sets`. What was encrypted or signed with an attempt's random key is lost once a rerun has drawn another. */
export const setsSecret = (namesOf: (call: Call) => (Value | undefined)[]): Model =>
  takingAny((call) =>
    (taintOf(...call.values) & RANDOM ? acts('sets a secret that is made afresh') : sets('sets a secret', namesOf))(
      call,
    ),
  );

export const unknown: Model = takingAny((call) => {
  call.py.recorder.unknown(`calls ${call.path.replace(/^\*\./, '')}, which is not known`);
  return reply(call);
});

/** For an API that is too large to list, and whose methods are named by rule. What fits no rule is unknown. */
export const byName =
  (...rules: readonly (readonly [RegExp, Model])[]): Model =>
  (call) =>
    call.py.apply(rules.find(([pattern]) => pattern.test(methodOf(call)))?.[1] ?? unknown, call);

/** An attribute that is plain data. */
export const data = property((_py, self = null) => plain(self));

export const itself: Model = ({ self = null }) => self;

/** A method that gives another of the library's objects, whose methods are listed under `${path}()`. */
export const gives = (path: string): Model =>
  takingAny((call) => {
    reply(call);
    const made = new External(`${path}()`, { made: call });
    made.taint |= taintOf(call.self ?? null);
    return made;
  });

/** The same members under each of these paths, which may be `{a,b}`. */
export const under = (path: string, members: Library): Library =>
  Object.fromEntries(Object.entries(members).map(([name, entry]) => [`${path}.${name}`, entry]));

/** The value under a key of an argument that should be a dict. It is `undefined` only if there surely is none. */
export function entryOf(mapping: Value | undefined, key: string): Value | undefined {
  const values = optionsOf(mapping ?? null).flatMap((one) =>
    one instanceof Dict ? one.lookup(key).values : one === null ? [] : [derive(one)],
  );
  return values.length > 0 ? join(...values) : undefined;
}

/** Text in lower case, if all of it is known. */
export const knownWord = (value: Value | undefined): string | undefined =>
  typeof value === 'string' && isKnown(value) ? value.toLowerCase() : undefined;
