import { Slot } from '../../flow.ts';
import { mayEqual } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { Native } from '../../python/external.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { join } from '../../python/join.ts';
import type { Value } from '../../python/values.ts';

interface Entry {
  call: Call;
  result: Value;
}

const textsDiffer = (a: Value | undefined, b: Value | undefined) =>
  typeof a === 'string' && typeof b === 'string' && !mayEqual(a, b);

const mayShareKey = (a: Call, b: Call) =>
  !a.args.some((value, index) => textsDiffer(value, b.args[index])) &&
  ![...a.keywords].some(([name, value]) => textsDiffer(value, b.keywords.get(name)));

/** A function behind a cache. A call may do nothing, and give what an earlier one gave, however much has changed since. */
export class Cached extends Native {
  readonly #wrapped: Value;

  /** With `hasOwnKey`, calls with any arguments may share an entry. */
  constructor(py: Interpreter, wrapped: Value, { hasOwnKey = false } = {}) {
    const entries = new Slot<readonly Entry[]>(py.flow, [], (a, b) => [...new Set([...a, ...b])]);
    entries.isState = false;
    const miss = (call: Call) => {
      const result = call.py.call(wrapped, call);
      if (call.py.flow.alive) entries.set([...entries.value, { call, result }]);
      return result;
    };
    const lookUp = (call: Call) => {
      call.py.budget.spend('steps', entries.value.length);
      const hits = entries.value.filter((entry) => hasOwnKey || mayShareKey(entry.call, call));
      if (hits.length === 0) return miss(call);
      // An entry may have been evicted or cleared.
      return join(...call.py.flow.fork([() => miss(call), () => join(...hits.map(({ result }) => result))]));
    };
    super(lookUp, { isMethod: true });
    this.#wrapped = wrapped;
  }

  override attribute(py: Interpreter, name: string): Value {
    return name === '__wrapped__' ? this.#wrapped : py.attribute(this.#wrapped, name);
  }
}
