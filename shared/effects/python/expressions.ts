import type { Clause, Expression, Formatted } from './ast.ts';
import type { Arguments } from './call.ts';
import { collect, concat, Dict, entriesIn, Sequence, Slice } from './containers.ts';
import { formatValue } from './format.ts';
import { Generator, PyFunction } from './functions.ts';
import type { Interpreter } from './interpreter.ts';
import { join, MAX_OPTIONS, widen } from './join.ts';
import { assign, bind, lookup } from './names.ts';
import { bounded, not } from './operators.ts';
import { capture, Namespace } from './scope.ts';
import { Data, derive, OneOf, optionsOf, PyObject, truthOf, type Items, type Value } from './values.ts';

export function evaluate(py: Interpreter, node: Expression): Value {
  const value = evaluateForm(py, node);
  py.noteRead(value);
  return value;
}

/** A form that needs a closure has a function of its own, or every call of this one would allocate for it. */
function evaluateForm(py: Interpreter, node: Expression): Value {
  py.budget.step();
  switch (node.kind) {
    case 'constant':
      return node.value;
    case 'literal':
      return new Data();
    case 'joined':
      return joined(py, node.parts);
    case 'name':
      return lookup(py, node.id);
    case 'attribute':
      return py.attribute(evaluate(py, node.value), node.name);
    case 'subscript':
      return py.item(evaluate(py, node.value), evaluate(py, node.index));
    case 'slice':
      return new Slice([orNone(py, node.lower), orNone(py, node.upper), orNone(py, node.step)]);
    case 'call':
      return call(py, node);
    case 'starred':
      return evaluate(py, node.value);
    case 'list':
    case 'tuple':
    case 'set':
      return new Sequence(py, node.kind, itemsOf(py, node.items));
    case 'dict':
      return dictOf(py, node);
    case 'comprehension':
      return comprehension(py, node);
    case 'binary':
      return py.operate(node.operator, evaluate(py, node.left), evaluate(py, node.right));
    case 'unary':
      return unary(py, node);
    case 'boolean':
      return andOr(py, node);
    case 'compare':
      return compare(py, node);
    case 'conditional':
      return conditional(py, node);
    case 'named': {
      const value = evaluate(py, node.value);
      let { scope } = py.frame;
      while (scope.isComprehension) scope = scope.parent!;
      bind(py, node.id, value, scope);
      return value;
    }
    case 'lambda':
      return new PyFunction(py, node.definition);
    case 'yield': {
      const { onYield = () => {} } = py.frame;
      const value = orNone(py, node.value);
      if (node.from) py.each(value, onYield);
      else if (py.flow.alive) onYield(value);
      return new Data();
    }
  }
}

const orNone = (py: Interpreter, node: Expression | undefined) => (node ? evaluate(py, node) : null);

function joined(py: Interpreter, parts: readonly (string | Formatted)[]): Value {
  let text: Value = '';
  for (const part of parts) text = append(py, text, part);
  return text;
}

function calleeOf(py: Interpreter, node: Expression): Value {
  if (node.kind !== 'attribute') return evaluate(py, node);
  py.budget.step();
  return py.method(evaluate(py, node.value), node.name);
}

function call(py: Interpreter, node: Expression & { kind: 'call' }): Value {
  const callee = calleeOf(py, node.callee);
  const given = argumentsOf(py, node);
  return py.recorder.at({ line: node.line }, () => py.call(callee, given));
}

function dictOf(py: Interpreter, { entries }: Expression & { kind: 'dict' }): Dict {
  if (entries.every(({ key }) => key))
    return new Dict(
      py,
      entries.map(({ key, value }) => [evaluate(py, key!), evaluate(py, value)]),
    );
  const dict = new Dict(py);
  for (const { key, value } of entries) {
    if (key) py.setItem(dict, evaluate(py, key), evaluate(py, value));
    else dict.update(py, evaluate(py, value));
  }
  return dict;
}

function unary(py: Interpreter, node: Expression & { kind: 'unary' }): Value {
  const operand = evaluate(py, node.operand);
  if (node.operator === 'not') return not(operand);
  return py.either([operand], (one) => {
    if (typeof one === 'number' && node.operator !== '~') return node.operator === '-' ? -one : one;
    return (one instanceof PyObject ? one.operate?.(py, node.operator, undefined, false) : undefined) ?? derive(one);
  });
}

function andOr(py: Interpreter, node: Expression & { kind: 'boolean' }): Value {
  const left = evaluate(py, node.left);
  const stopsAt = node.operator === 'or';
  const kept = () => join(...optionsOf(left).filter((one) => truthOf(one) !== !stopsAt));
  const right = () => evaluate(py, node.right);
  return join(...(stopsAt ? py.branch(left, kept, right) : py.branch(left, right, kept)));
}

function compare(py: Interpreter, node: Expression & { kind: 'compare' }): Value {
  let left = evaluate(py, node.left);
  const results = node.rest.map(({ operator, right }) => py.operate(operator, left, (left = evaluate(py, right))));
  if (results.length === 1) return results[0]!;
  return !results.includes(false) && (results.every((one) => one === true) || derive(...results));
}

function conditional(py: Interpreter, node: Expression & { kind: 'conditional' }): Value {
  return join(
    ...test(
      py,
      node.test,
      () => evaluate(py, node.body),
      () => evaluate(py, node.otherwise),
    ),
  );
}

/** Follows the branches that a condition allows. In each, a variable that it tests keeps only the values that lead there. */
export function test<T>(py: Interpreter, condition: Expression, ifTrue: () => T, ifFalse: () => T): T[] {
  if (condition.kind === 'unary' && condition.operator === 'not') return test(py, condition.operand, ifFalse, ifTrue);
  const value = evaluate(py, condition);
  const known = truthOf(value);
  if (known !== undefined) return [known ? ifTrue() : ifFalse()];
  const narrowing = (truth: boolean, run: () => T) => () => {
    narrow(py, condition, truth);
    if (truth && condition.kind === 'boolean' && condition.operator === 'and')
      for (const part of optionsOf(value)) if (part instanceof PyObject) part.holdsHere?.();
    return run();
  };
  return py.branch(value, narrowing(true, ifTrue), narrowing(false, ifFalse));
}

function narrow(py: Interpreter, condition: Expression, truth: boolean): void {
  if (condition.kind === 'unary' && condition.operator === 'not') return narrow(py, condition.operand, !truth);
  if (condition.kind === 'boolean') {
    if ((condition.operator === 'and') === truth)
      for (const part of [condition.left, condition.right]) narrow(py, part, truth);
    return;
  }
  const subject = condition.kind === 'compare' ? condition.left : condition;
  const [comparison, another] = condition.kind === 'compare' ? condition.rest : [];
  if (subject.kind !== 'name' || another || (comparison && comparison.right.kind !== 'constant')) return;
  const { id } = subject;
  const options = optionsOf(py.frame.scope.names.get(id)?.value ?? null);
  if (options.length < 2) return;
  const resultFor = (one: Value) =>
    comparison ? py.operate(comparison.operator, one, evaluate(py, comparison.right)) : one;
  py.frame.scope.names.set(id, join(...options.filter((one) => truthOf(resultFor(one)) !== !truth)));
}

function append(py: Interpreter, text: Value, part: string | Formatted): Value {
  const value = typeof part === 'string' ? part : evaluate(py, part.value);
  const { conversion, spec }: Partial<Formatted> = typeof part === 'string' ? {} : part;
  const format = spec ? py.text(evaluate(py, spec)) : '';
  if (typeof text === 'string' && !(value instanceof OneOf))
    return bounded(text + formatValue(py, value, conversion, format));
  const endings = optionsOf(value).map((one) => formatValue(py, one, conversion, format));
  const starts = optionsOf(text).length * endings.length > MAX_OPTIONS ? [widen([text])] : optionsOf(text);
  return join(...starts.flatMap((start) => endings.map((ending) => bounded(`${start as string}${ending}`))));
}

function itemsOf(py: Interpreter, nodes: readonly Expression[]): Items {
  if (nodes.every(({ kind }) => kind !== 'starred')) return { known: nodes.map((node) => evaluate(py, node)) };
  const parts = nodes.map((node) =>
    node.kind === 'starred' ? py.items(evaluate(py, node)) : { known: [evaluate(py, node)] },
  );
  return parts.reduce(concat);
}

function argumentsOf(py: Interpreter, node: Expression & { kind: 'call' }): Arguments {
  const { known: args, rest: moreArgs } = itemsOf(py, node.args);
  if (node.keywords.length === 0) return { args, moreArgs };
  const keywords = new Map<string, Value>();
  let moreKeywords: Value | undefined;
  for (const { name, value } of node.keywords) {
    if (name !== undefined) {
      keywords.set(name, evaluate(py, value));
      continue;
    }
    const { known, rest } = entriesIn(py, evaluate(py, value));
    // One that only some paths pass leaves the callee its default, which is not known here.
    for (const [key, { value: one, sure }] of known) keywords.set(py.text(key), sure ? one : join(one, new Data()));
    if (rest) moreKeywords = moreKeywords === undefined ? rest.value : join(moreKeywords, rest.value);
  }
  return { args, keywords, moreArgs, moreKeywords };
}

function comprehension(py: Interpreter, node: Expression & { kind: 'comprehension' }): Value {
  const { of, key, value, clauses } = node;
  // Only this is worked out where a generator is written.
  const first = evaluate(py, clauses[0]!.iterable);
  if (of === 'dict') {
    const dict = new Dict(py);
    followClauses(py, clauses, first, () => py.setItem(dict, evaluate(py, key!), evaluate(py, value)));
    return dict;
  }
  const { frame } = py;
  const generate = (add: (value: Value) => void) =>
    py.within(frame, () => followClauses(py, clauses, first, () => add(evaluate(py, value))));
  if (of === 'generator') {
    capture(frame.scope);
    return new Generator(py, generate, true);
  }
  return new Sequence(py, of, collect(py, generate));
}

function followClauses(py: Interpreter, clauses: readonly Clause[], first: Value, body: () => void): void {
  const follow = ([clause, ...inner]: readonly Clause[]): void => {
    if (!clause) return body();
    const filter = ([condition, ...others]: readonly Expression[]): void =>
      condition
        ? void test(
            py,
            condition,
            () => filter(others),
            () => {},
          )
        : follow(inner);
    py.each(clause === clauses[0] ? first : evaluate(py, clause.iterable), (element) => {
      assign(py, clause.target, element);
      filter(clause.conditions);
    });
  };
  const scope = { names: new Namespace(py.flow), parent: py.frame.scope, isComprehension: true };
  py.within({ ...py.frame, scope }, () => follow(clauses));
  scope.names.end();
}
