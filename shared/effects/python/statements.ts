import { catches, settle, type RerunError } from '../rerun-errors.ts';
import type { Case, Expression, Statement } from './ast.ts';
import { defineClass } from './classes.ts';
import { Dict, Sequence } from './containers.ts';
import { evaluate, test } from './expressions.ts';
import { PyFunction } from './functions.ts';
import type { Interpreter } from './interpreter.ts';
import { join } from './join.ts';
import { repeat } from './loops.ts';
import { assign, bind } from './names.ts';
import { moduleScopeOf, type Exit } from './scope.ts';
import { Data, derive, PyObject, truthOf, type Value } from './values.ts';

/** A `while` whose condition is known is followed pass by pass, this many times at most. */
const MAX_KNOWN_PASSES = 50;

export function execute(py: Interpreter, statements: readonly Statement[]): void {
  for (const statement of statements) {
    if (!py.flow.alive) return;
    py.budget.step();
    const { line, vouched = py.recorder.site.vouched } = statement;
    py.recorder.at({ line, vouched }, () => executeOne(py, statement));
  }
}

function executeOne(py: Interpreter, node: Statement): void {
  const { frame, flow } = py;
  switch (node.kind) {
    case 'expression':
      return void evaluate(py, node.value);
    case 'assign': {
      const [first] = node.targets;
      if (node.annotated && first?.kind === 'name') frame.scope.annotated?.set(first.id, node.annotated);
      const value = node.value && evaluate(py, node.value);
      if (value !== undefined) for (const target of node.targets) assign(py, target, value);
      return;
    }
    case 'augmented': {
      const [before, operand] = [evaluate(py, node.target), evaluate(py, node.value)];
      return assign(
        py,
        node.target,
        py.either([before], (one) => inPlace(py, node.operator, one, operand)),
      );
    }
    case 'if':
      return void test(
        py,
        node.test,
        () => execute(py, node.body),
        () => execute(py, node.otherwise),
      );
    case 'while':
      return loop(py, node, (pass) => whileLoop(py, node.test, pass));
    case 'for': {
      const iterable = evaluate(py, node.iterable);
      // Which days it runs over can come from the clock.
      if (!(iterable instanceof Sequence || iterable instanceof Dict)) py.dependsOn(iterable);
      return loop(py, node, (pass) => py.each(iterable, (element) => (assign(py, node.target, element), pass())));
    }
    case 'try':
      return node.finally.length > 0
        ? py.withCleanup(
            () => attempt(py, node),
            () => execute(py, node.finally),
          )
        : attempt(py, node);
    case 'with':
      return enter(py, node.items, node.body);
    case 'match':
      return match(py, evaluate(py, node.subject), node.cases);
    case 'def':
      return define(py, node.definition.name, node.decorators, () => new PyFunction(py, node.definition));
    case 'class':
      return define(py, node.name, node.decorators, () => defineClass(py, node));
    case 'return': {
      const value = node.value ? evaluate(py, node.value) : null;
      if (flow.alive) frame.returns?.values.push(value);
      return jump(py, frame.returns);
    }
    case 'break':
    case 'continue':
      return jump(py, frame.loop?.[node.kind]);
    case 'raise':
      if (node.value) evaluate(py, node.value);
      return raise(py);
    case 'assert':
      evaluate(py, node.test);
      return flow.mayRaise();
    case 'delete':
      return node.targets.forEach((target) => assign(py, target, undefined));
    case 'import':
    case 'from':
      return py.task.modules.execute(py, node);
    case 'global':
    case 'nonlocal':
      for (const name of node.names) {
        let owner = frame.scope.parent;
        while (owner?.parent && (node.kind === 'global' || !owner.names.get(name))) owner = owner.parent;
        (frame.scope.elsewhere ??= new Map()).set(name, owner ?? moduleScopeOf(frame.scope));
      }
      return;
    case 'pass':
      return;
  }
}

/**
 * Ends the path, unless it is the only one. Code that always raises would never have had a passing fault, so the reader
 * must be wrong about some value, and must not leave the rest unread.
 */
export function raise({ flow, frame }: Interpreter): void {
  flow.mayRaise();
  if (flow.otherPaths > 0 || frame.hasFallback) flow.alive = false;
}

function inPlace(py: Interpreter, operator: string, target: Value, operand: Value): Value {
  if (target instanceof Sequence && target.type !== 'tuple' && (operator === '+' || operator === '|'))
    target.extend(py.items(operand));
  else if (target instanceof Dict && operator === '|') target.update(py, operand);
  else {
    // Data may be a dict or a list, which these change in place.
    if (target instanceof Data && operand instanceof (operator === '|' ? Dict : Sequence)) target.absorb(operand);
    return py.operate(operator, target, operand);
  }
  return target;
}

function jump(py: Interpreter, exit: Exit | undefined): void {
  if (!exit) return py.recorder.unknown('has a statement that is out of place');
  const { frame } = py;
  const { finalizers } = frame;
  for (let depth = finalizers.length - 1; depth >= exit.depth; depth -= 1) {
    frame.finalizers = finalizers.slice(0, depth);
    finalizers[depth]!();
  }
  frame.finalizers = finalizers;
  exit.junction.arrive();
}

function loop(
  py: Interpreter,
  { body, otherwise }: { body: Statement[]; otherwise: Statement[] },
  run: (pass: () => void) => void,
): void {
  const { frame } = py;
  const outer = frame.loop;
  const exit = (): Exit => ({ junction: py.flow.junction(), depth: frame.finalizers.length });
  const end = exit();
  run(() => {
    const next = exit();
    frame.loop = { break: end, continue: next };
    execute(py, body);
    next.junction.close();
  });
  frame.loop = outer;
  execute(py, otherwise);
  end.junction.close();
}

function whileLoop(py: Interpreter, condition: Expression, pass: () => void): void {
  const { otherPaths } = py.flow;
  // Once a pass may have left the loop, how many follow is unknown.
  for (let count = 0; count < MAX_KNOWN_PASSES && py.flow.alive && py.flow.otherPaths === otherPaths; count += 1) {
    const truth = truthOf(evaluate(py, condition));
    if (truth === false) return;
    if (truth === undefined) break;
    pass();
  }
  repeat(py, () => py.maybe(() => test(py, condition, pass, () => {})));
  if (!py.flow.alive) return;
  const last = evaluate(py, condition);
  if (last instanceof PyObject) last.assume?.(false);
  // Only a constant is trusted never to end the loop, as the code after it would go unread.
  if (condition.kind === 'constant' && truthOf(last) === true && py.flow.otherPaths > 0) py.flow.alive = false;
}

function attempt(py: Interpreter, { body, handlers, otherwise }: Statement & { kind: 'try' }): void {
  if (handlers.length === 0) return execute(py, body);
  const { frame, flow, recorder } = py;
  const firstError = recorder.rerunErrors.count;
  let errors: RerunError[] = [];
  let end = { work: 0, goesOn: false };
  let countCleanUp: (() => void) | undefined;
  const handle = handlers.map((handler) => () => {
    const own = errors.filter((error) => handlers.find(({ classes }) => catches(classes, error)) === handler);
    const { work } = recorder;
    if (handler.name) bind(py, handler.name, new Data());
    execute(py, handler.body);
    if (handler.body.at(-1)?.kind === 'raise') return;
    for (const error of own) settle(error, end.work, recorder.work > work || (end.goesOn && !flow.alive));
  });
  const noteEnd = () => (end = { work: recorder.work, goesOn: flow.alive });
  const [outer, wasProbing] = [frame.hasFallback, frame.isProbing];
  const goesOn = handlers.some((one) => one.body.at(-1)?.kind !== 'raise');
  const onlyGives = (block: Statement[]) => block.every(({ kind }) => ['assign', 'return', 'pass'].includes(kind));
  py.flow.attempt(
    () => {
      frame.hasFallback = body.length <= 2 && onlyGives(body) && handlers.every((one) => onlyGives(one.body));
      frame.isProbing = goesOn && body.length <= 3;
      const first = py.recorder.writes.length;
      execute(py, body);
      errors = recorder.rerunErrors.uncaught(firstError);
      noteEnd();
      if (flow.alive) countCleanUp = recorder.temporaries.afterTry();
      if (goesOn) py.recorder.catchesErrorsFrom(first);
      [frame.hasFallback, frame.isProbing] = [outer, wasProbing];
    },
    () => (execute(py, otherwise), noteEnd()),
    () => (countCleanUp?.(), py.flow.fork(handle)),
  );
}

function enter(py: Interpreter, [item, ...others]: (Statement & { kind: 'with' })['items'], body: Statement[]): void {
  if (!item) return execute(py, body);
  py.either([evaluate(py, item.manager)], (manager) => {
    (manager instanceof PyObject ? manager : derive(manager)).enter(py, (value) => {
      if (item.target) assign(py, item.target, value);
      enter(py, others, body);
    });
    return null;
  });
}

function match(py: Interpreter, subject: Value, [first, ...others]: readonly Case[]): void {
  if (!first) return;
  const { pattern, captures, guard, body } = first;
  const results = Array.isArray(pattern)
    ? pattern.map((one) => py.operate('==', subject, evaluate(py, one)))
    : [pattern === 'any' || new Data()];
  const fits = results.includes(true) || join(...results);
  for (const name of captures) bind(py, name, pattern === 'any' ? subject : derive(subject));
  const passes = guard && fits !== false ? join(evaluate(py, guard), fits) : fits;
  py.branch(
    passes,
    () => execute(py, body),
    () => match(py, subject, others),
  );
}

function define(py: Interpreter, name: string, decorators: readonly Expression[], make: () => Value): void {
  const wrappers = decorators.map((decorator) => evaluate(py, decorator));
  bind(
    py,
    name,
    wrappers.reduceRight<Value>((value, wrapper) => py.call(wrapper, { args: [value] }), make()),
  );
}
