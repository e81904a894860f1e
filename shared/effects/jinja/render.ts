import { DAY, hole } from '../holes.ts';
import type { Context } from '../session.ts';
import { filter, itemOf, method, operate, test } from './operations.ts';
import type { Invocation, Macro, Name, Node } from './parse.ts';
import { Builtin, callable, derive, isOpaque, OPEN, taintOf, textOf, truthOf, Unfollowable } from './values.ts';
import type { Arguments, Value } from './values.ts';

const MAX_PATHS = 64;
const MAX_DEPTH = 40;

/** Leaves a macro with a value, or a loop, or the whole template. */
export class Jump extends Error {
  readonly kind: 'return' | 'raise' | 'Break' | 'Continue';
  readonly value: Value;

  constructor(kind: Jump['kind'], value?: Value) {
    super(kind);
    this.kind = kind;
    this.value = value;
  }
}

/** The innermost comes first. */
type Scopes = readonly Map<string, Value>[];

/**
 * Runs `use` once for each way through the conditions that cannot be worked out, and gives the results of those that do
 * not raise. It throws `Unfollowable`.
 */
export function everyPath<T>({ flow, budget }: Context, globals: Renderer['globals'], use: (path: Renderer) => T): T[] {
  const pending: boolean[][] = [[]];
  const results: T[] = [];
  const junction = flow.junction();
  try {
    for (let count = 1; pending.length > 0; count += 1) {
      if (count > MAX_PATHS) throw new Unfollowable('has Jinja with too many conditions that cannot be worked out');
      if (count > 1) junction.arrive();
      junction.rewind();
      const [given, taken] = [pending.pop()!, [] as boolean[]];
      const choose = () => {
        if (taken.length >= given.length) pending.push([...taken, false]);
        taken.push(given[taken.length] ?? true);
        return taken.at(-1)!;
      };
      try {
        results.push(use(new Renderer(globals, choose, () => budget.step())));
      } catch (error) {
        if (!(error instanceof Jump)) throw error;
      }
    }
  } finally {
    junction.close();
  }
  if (results.length === 0) throw new Unfollowable('has Jinja that seems always to fail');
  return results;
}

/** Renders templates along one path. */
export class Renderer {
  readonly globals: (name: string, path: Renderer) => Value;
  /** What the conditions on this path were made from. */
  taint = 0;
  readonly #choose: () => boolean;
  readonly #step: () => void;
  /** So that a condition which is asked twice has one answer. */
  readonly #chosen = new Map<Value, boolean>();
  readonly #unknowns = new Map<string, string>();
  #depth = 0;
  #unknownLoops = 0;

  constructor(globals: Renderer['globals'], choose: () => boolean, step: () => void) {
    this.globals = globals;
    this.#choose = choose;
    this.#step = step;
  }

  render(body: readonly Node[], scopes: Scopes = [new Map()]): string {
    return body.map((node) => textOf(this.#evaluate(node, scopes))).join('');
  }

  macro({ args: parameters, body }: Macro, outer: Scopes = []): Builtin {
    return callable(({ args, keywords }) => {
      const scope = new Map<string, Value>([
        ...keywords,
        ['kwargs', keywords],
        ['varargs', args.slice(parameters.length)],
      ]);
      const scopes = [scope, ...outer];
      for (const [index, parameter] of parameters.entries()) {
        const hasDefault = parameter.type === 'KeywordArgumentExpression';
        const name = (hasDefault ? parameter.key : (parameter as Name)).value;
        if (index < args.length) scope.set(name, args[index]);
        else if (!keywords.has(name)) scope.set(name, hasDefault ? this.#evaluate(parameter.value, scopes) : undefined);
      }
      if ((this.#depth += 1) > MAX_DEPTH) throw new Unfollowable('has macros that are nested too deeply');
      try {
        return this.render(body, scopes);
      } catch (error) {
        if (error instanceof Jump && error.kind === 'return') return error.value;
        throw error;
      } finally {
        this.#depth -= 1;
      }
    });
  }

  call(callee: Value, given: Arguments): Value {
    if (callee instanceof Builtin && callee.call) return callee.call(given);
    return derive(callee, ...given.args, given.keywords);
  }

  isTrue(value: Value): boolean {
    const truth = truthOf(value) ?? this.#chosen.get(value);
    if (truth !== undefined) return truth;
    this.taint |= taintOf(value);
    return this.#chosen.set(value, this.#choose()).get(value)!;
  }

  #evaluate(node: Node, scopes: Scopes): Value {
    this.#step();
    const value = (inner: Node | undefined) => inner && this.#evaluate(inner, scopes);
    switch (node.type) {
      case 'StringLiteral':
      case 'IntegerLiteral':
      case 'FloatLiteral':
        return node.value;
      case 'ArrayLiteral':
      case 'TupleLiteral':
        return node.value.map(value);
      case 'ObjectLiteral':
        return new Map([...node.value].map(([key, one]) => [textOf(value(key)), value(one)]));
      case 'Identifier': {
        const scope = scopes.find((one) => one.has(node.value));
        if (scope) return scope.get(node.value);
        if (/^([Tt]rue|[Ff]alse)$/.test(node.value)) return /^t/i.test(node.value);
        return /^[Nn]one$/.test(node.value) ? null : this.globals(node.value, this);
      }
      case 'MemberExpression':
        return itemOf(value(node.object), this.#keyOf(node, scopes));
      case 'SliceExpression':
        return derive(value(node.start), value(node.stop), value(node.step));
      case 'CallExpression':
        return this.#invoke(node, scopes);
      case 'BinaryExpression': {
        const [operator, left] = [node.operator.value, value(node.left)];
        if (operator === 'and' || operator === 'or')
          return this.isTrue(left) === (operator === 'or') ? left : value(node.right);
        const right = value(node.right);
        return operate(operator, left, right) ?? this.#unknown(operator, left, right);
      }
      case 'UnaryExpression':
        return node.operator.value === 'not' ? !this.isTrue(value(node.argument)) : derive(value(node.argument));
      case 'TestExpression': {
        const operand = value(node.operand);
        const subject = operand instanceof Builtin ? textOf(operand) : operand;
        return this.isTrue(test(node.test.value, operand) ?? this.#unknown(node.test.value, subject)) !== node.negate;
      }
      case 'FilterExpression':
        return this.#filter(node.filter, value(node.operand), scopes);
      case 'SelectExpression':
        return this.isTrue(value(node.test)) ? value(node.lhs) : undefined;
      case 'Ternary':
        return value(this.isTrue(value(node.condition)) ? node.trueExpr : node.falseExpr);
      case 'If':
        return this.render(this.isTrue(value(node.test)) ? node.body : node.alternate, scopes);
      case 'For':
        return this.#loop(node, scopes);
      case 'Set':
        this.#assign(node.assignee, node.value ? value(node.value) : this.render(node.body, scopes), scopes);
        return undefined;
      case 'Macro':
        return void scopes[0]!.set(node.name.value, this.macro(node, scopes));
      case 'CallStatement':
        return this.#invoke(
          node.call,
          scopes,
          callable(() => this.render(node.body, [new Map(), ...scopes])),
        );
      case 'FilterStatement':
        return this.#filter(node.filter, this.render(node.body, scopes), scopes);
      case 'Comment':
        return undefined;
      case 'Break':
      case 'Continue':
        throw new Jump(node.type);
      default:
        throw new Unfollowable('has Jinja that cannot be followed');
    }
  }

  /** The same unknown value each time that it is worked out from the same plain values. */
  #unknown(operation: string, ...operands: Value[]): string {
    if (operands.some((one) => typeof one === 'object' && one !== null)) return derive(...operands);
    const key = JSON.stringify([operation, operands]);
    return this.#unknowns.get(key) ?? this.#unknowns.set(key, derive(...operands)).get(key)!;
  }

  #keyOf({ property, computed }: Node & { type: 'MemberExpression' }, scopes: Scopes): Value {
    return !computed && property.type === 'Identifier' ? property.value : this.#evaluate(property, scopes);
  }

  #argumentsOf(nodes: readonly Node[], scopes: Scopes): Arguments {
    const given: Arguments = { args: [], keywords: new Map() };
    for (const node of nodes) {
      if (node.type === 'KeywordArgumentExpression') {
        given.keywords.set(node.key.value, this.#evaluate(node.value, scopes));
      } else if (node.type === 'SpreadExpression' || node.type === 'KeywordSpreadExpression') {
        const spread = this.#evaluate(node.argument, scopes);
        if (Array.isArray(spread) && !OPEN.has(spread)) given.args.push(...spread);
        else if (spread instanceof Map && !OPEN.has(spread)) spread.forEach((one, key) => given.keywords.set(key, one));
        else throw new Unfollowable('gives a macro arguments that cannot be worked out');
      } else given.args.push(this.#evaluate(node, scopes));
    }
    return given;
  }

  #invoke({ callee, args }: Invocation, scopes: Scopes, caller?: Builtin): Value {
    const isMethod = callee.type === 'MemberExpression' && !callee.computed;
    const self = this.#evaluate(isMethod ? callee.object : callee, scopes);
    const given = this.#argumentsOf(args, scopes);
    if (caller) given.keywords.set('caller', caller);
    if (!isMethod) return this.call(self, given);
    const name = textOf(this.#keyOf(callee, scopes));
    if (self instanceof Builtin || (self instanceof Map && self.has(name))) return this.call(itemOf(self, name), given);
    if (name === 'strftime' && taintOf(self) && /^([^%]|%[YymdbBjaA])*$/.test(textOf(given.args[0]))) return hole(DAY);
    const values = given.keywords.size > 0 ? [...given.args, given.keywords] : given.args;
    return method(name, self, values, this.#unknownLoops > 0);
  }

  #filter(node: Name | Invocation, self: Value, scopes: Scopes): Value {
    if (node.type === 'Identifier') return filter(node.value, self, []);
    const { args, keywords } = this.#argumentsOf(node.args, scopes);
    const isPlain = node.callee.type === 'Identifier' && keywords.size === 0;
    return isPlain ? filter((node.callee as Name).value, self, args) : derive(self, ...args, keywords);
  }

  #assign(target: Node, value: Value, scopes: Scopes): void {
    if (target.type === 'Identifier') scopes[0]!.set(target.value, value);
    else if (target.type === 'TupleLiteral')
      target.value.forEach((one, index) => this.#assign(one, itemOf(value, index), scopes));
    else if (target.type === 'MemberExpression') {
      const change = new Map([[textOf(this.#keyOf(target, scopes)), value]]);
      method('update', this.#evaluate(target.object, scopes), [change], this.#unknownLoops > 0);
    }
  }

  #loop({ loopvar, iterable, body, defaultBlock }: Node & { type: 'For' }, scopes: Scopes): string {
    const isFiltered = iterable.type === 'SelectExpression';
    const source = this.#evaluate(isFiltered ? iterable.lhs : iterable, scopes);
    const isList = Array.isArray(source) || source instanceof Map;
    const isOpen = !isList || OPEN.has(source);
    const all = isList ? (source instanceof Map ? [...source.keys()] : source) : [derive(source)];
    const within = (item: Value) => {
      const inner = [new Map<string, Value>(), ...scopes];
      this.#assign(loopvar, item, inner);
      return inner;
    };
    const passes = (item: Value) => !isFiltered || this.isTrue(this.#evaluate(iterable.test, within(item)));
    const items = isOpen && !this.isTrue(isOpaque(source) ? source : hole()) ? [] : all.filter(passes);
    if (items.length === 0) return this.render(defaultBlock, scopes);

    let text = '';
    this.#unknownLoops += Number(isOpen);
    try {
      for (const [index, item] of items.entries()) {
        const inner = within(item);
        const counts = isOpen ? [hole(), hole(), hole()] : [index, index + 1, items.length];
        const loop = {
          index0: counts[0],
          index: counts[1],
          length: counts[2],
          first: index === 0,
          last: index === items.length - 1,
        };
        inner[0]!.set('loop', new Builtin({ member: (name) => loop[name as 'index'] ?? hole() }));
        try {
          for (const node of body) text += this.render([node], inner);
        } catch (error) {
          if (!(error instanceof Jump) || error.kind === 'return' || error.kind === 'raise') throw error;
          if (error.kind === 'Break') break;
        }
      }
    } finally {
      this.#unknownLoops -= Number(isOpen);
    }
    return text;
  }
}
