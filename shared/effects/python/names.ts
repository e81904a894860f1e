import type { Expression } from './ast.ts';
import { list, unordered } from './containers.ts';
import { evaluate } from './expressions.ts';
import { External } from './external.ts';
import type { Interpreter } from './interpreter.ts';
import { join } from './join.ts';
import { moduleScopeOf, type Scope } from './scope.ts';
import { distinct, type Value } from './values.ts';

function search(scope: Scope | undefined, name: string): Value | undefined {
  if (!scope) return undefined;
  const { names } = scope.elsewhere?.get(name) ?? scope;
  const binding = names.get(name);
  if (!binding) return search(scope.parent, name);
  return binding.sure ? binding.value : names.lookup(name, () => search(scope.parent, name));
}

export function lookup(py: Interpreter, name: string): Value {
  const found = search(py.frame.scope, name);
  if (found !== undefined) return found;

  const { stars = [] } = moduleScopeOf(py.frame.scope);
  const listing = stars.findLast((module) => py.libraries.lists(`${module}.${name}`));
  if (listing) return py.member(`${listing}.${name}`);
  if (py.libraries.lists(name)) return py.member(name);
  py.flow.mayRaise();
  return stars.length > 0 ? join(...stars.map((module) => py.member(`${module}.${name}`))) : new External(name);
}

export function bind(py: Interpreter, name: string, value: Value | undefined, scope = py.frame.scope): void {
  (scope.elsewhere?.get(name) ?? scope).names.set(name, value);
}

/** With no value, this is `del`. */
export function assign(py: Interpreter, target: Expression, value: Value | undefined): void {
  if (!py.flow.alive) return;
  switch (target.kind) {
    case 'name':
      return bind(py, target.id, value);
    case 'attribute':
      return py.setAttribute(evaluate(py, target.value), target.name, value ?? null);
    case 'subscript':
      return py.setItem(evaluate(py, target.value), evaluate(py, target.index), value);
    case 'list':
    case 'tuple':
      return value === undefined
        ? target.items.forEach((one) => assign(py, one, undefined))
        : unpack(py, target.items, value);
    default:
      return py.recorder.unknown('has an assignment that cannot be read');
  }
}

function unpack(py: Interpreter, targets: readonly Expression[], value: Value): void {
  const items = py.items(value);
  const elements = list(py, items.known, items.rest);
  const star = targets.findIndex(({ kind }) => kind === 'starred');
  for (const [index, target] of targets.entries()) {
    if (target.kind === 'starred') {
      const end = items.known.length - (targets.length - index - 1);
      const middle = items.rest === undefined ? { known: items.known.slice(index, end) } : unordered(items);
      assign(py, target.value, list(py, middle.known, middle.rest));
    } else {
      const element = py.item(elements, star >= 0 && index > star ? index - targets.length : index);
      // Each name gets an unknown value of its own, or two would be taken for the same one.
      assign(py, target, items.rest === undefined ? element : distinct(element));
    }
  }
}
