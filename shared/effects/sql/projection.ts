import { isKnown, taintIn, type Taint } from '../holes.ts';
import { amongTies, hasNulls, taintOfColumn, withoutNulls } from '../rows.ts';
import type { Context } from '../session.ts';
import { lower, partsOf, type SelectItem } from './ast.ts';
import { constantIn, filledBy, renamed, spell, spellColumn } from './conditions.ts';
import { evaluate, taintOfScope } from './expression.ts';
import type { From } from './from.ts';
import { mayBeNull } from './nulls.ts';
import type { Relation } from './relation.ts';
import { resolve, sourceNamed } from './scope.ts';
import { argsOf, termOf, type Column, type Term } from './terms.ts';
import { followsFrom, namesAmong } from './ties.ts';
import { Unparsed } from './tokens.ts';

interface Output {
  name: string;
  term: Term;
}

/** A `*` over one source. */
interface Star {
  source: string;
  except: readonly string[];
}

export const STAR: SelectItem = { Wildcard: {} };

/** The rows that a SELECT list makes. Each of `ties` is the keys by which the query picks some of them. */
export function project(
  context: Context,
  from: From,
  items: readonly SelectItem[],
  ties: readonly (readonly Term[])[] = [],
): Relation {
  const [outputs, stars, nulls]: [Output[], Star[], string[]] = [[], [], []];
  const [tainted, aliases] = [new Map<string, Taint>(), new Map<string, Taint>()];
  const stamp = (name: string, taint: Taint) => tainted.set(name, (tainted.get(name) ?? 0) | taint);
  const notNulls: string[] = [];
  const columns: (string | undefined)[] = [];
  let rest: Taint = 0;
  const filled = filledBy(from.conditions);
  const isNullColumn = ({ path: [name = ''], source = '?' }: Column) =>
    !filled.includes(`${source}:${name}`) &&
    from.sources.some(({ rows }, index) => (source === '?' || source === String(index)) && hasNulls(rows, name));

  for (const item of items) {
    const options = item.Wildcard ?? item.QualifiedWildcard?.[1];
    if (options) {
      if (options.opt_replace ?? options.opt_rename) throw new Unparsed();
      const { opt_except: left } = options;
      const except = left ? [left.first_element, ...left.additional_elements].map(lower) : [];
      const qualifier = partsOf(item.QualifiedWildcard?.[0].ObjectName ?? []).map((part) => part.toLowerCase());
      const only = item.Wildcard ? undefined : sourceNamed(from, qualifier);
      // The fields of a struct.
      if (only === -1) {
        rest |= taintOfScope(from);
        columns.push(undefined);
      }
      for (const [index, { rows }] of from.sources.entries()) {
        if (only !== undefined && only !== index) continue;
        const isKept = (name: string | undefined) => !except.includes(name ?? '');
        stars.push({ source: String(index), except });
        columns.push(...(rows.columns ?? [undefined]).filter(isKept));
        const own = filled.filter((one) => one.startsWith(`${index}:`)).map((one) => one.slice(one.indexOf(':') + 1));
        const left = withoutNulls(rows, own);
        nulls.push(...(rows.columns?.filter((name) => hasNulls(left, name)) ?? left.nulls ?? []).filter(isKept));
        if (from.sources.length === 1) notNulls.push(...left.notNulls!);
        for (const [name, taint] of rows.tainted) if (isKept(name)) stamp(name, taint);
      }
      continue;
    }
    const expr = item.UnnamedExpr ?? (item.ExprWithAlias ?? item.ExprWithAliases)?.expr;
    if (!expr) throw new Unparsed();
    const written = termOf(expr);
    const { term, taint } = evaluate(context, { ...from, aliases }, written);
    const given = item.ExprWithAliases?.aliases.map(lower) ?? (item.ExprWithAlias && [lower(item.ExprWithAlias.alias)]);
    const isGenerator = !!argsOf(term, 'explode', 'explode_outer', 'posexplode', 'inline', 'stack', 'json_tuple');
    if (given ? !isKnown(given.join()) : term.kind === 'hole' || isGenerator) {
      rest |= taint | taintIn(given?.join() ?? '');
      columns.push(undefined);
      continue;
    }
    for (const name of given ?? [written.kind === 'column' ? written.path.at(-1)! : `col${columns.length + 1}`]) {
      if (mayBeNull(term, isNullColumn)) nulls.push(name);
      if (given && !(term.kind === 'column' && term.path.join() === name)) aliases.set(name, taint);
      outputs.push({ name, term });
      columns.push(name);
      stamp(name, taint);
    }
  }
  // A name that one `*` gives may be another's too.
  const starred = stars.map(({ source }) => from.sources[Number(source)]!.rows);
  for (const name of tainted.keys())
    if (!outputs.some((one) => one.name === name))
      stamp(
        name,
        starred.reduce((all, rows) => all | taintOfColumn(rows, name), rest),
      );
  for (const rows of starred) rest |= rows.taint;
  const [first] = items;
  const startsWithAll =
    !!(first?.Wildcard ?? first?.QualifiedWildcard) && from.sources.length === 1 && stars[0]?.except.length === 0;
  const all: Relation = {
    startsLike: startsWithAll ? from.sources[0]!.rows.startsLike : undefined,
    tainted: new Map([...tainted].filter(([, taint]) => taint !== rest)),
    taint: rest,
    satisfies: from.isMurky ? [] : satisfiedBy(from, outputs, stars),
    nulls,
    notNulls: [...notNulls, ...outputs.map(({ name }) => name)],
    ...(columns.every((name) => name !== undefined) && { columns }),
  };
  const resolved = ties.map((keys) => keys.map((key) => resolve(context.session, from, key)));
  return resolved.reduce((rows, keys) => amongTies(rows, agreedIn(keys, outputs, stars)), all);
}

/** The selected columns in which rows agree if they agree in these keys. */
function agreedIn(keys: readonly Term[], outputs: readonly Output[], stars: readonly Star[]): string[] {
  const isStarred = (key: Term) =>
    key.kind === 'column' && stars.some(({ source }) => key.source === '?' || key.source === source);
  return [
    ...namesAmong(keys.filter(isStarred)).filter((name) => !outputs.some((one) => one.name === name)),
    ...outputs.filter(({ term }) => followsFrom(term, keys)).map(({ name }) => name),
  ];
}

function satisfiedBy({ conditions, sources }: From, outputs: readonly Output[], stars: readonly Star[]): string[] {
  const sameSource = (a = '?', b = '?') => a === b || a === '?' || b === '?';
  const kept = renamed(conditions, (name, source) => {
    const same = outputs.filter(
      ({ term }) => term.kind === 'column' && term.path.join('.') === name && sameSource(term.source, source),
    );
    const output = same.find((one) => one.name === name) ?? same[0];
    const starred = stars.filter((star) => sameSource(star.source, source) && !star.except.includes(name));
    // Of a column whose source is not sure, only a `*` over all sources shows that it is kept.
    const isStarred =
      starred.length >= (source === '?' ? Math.max(1, sources.length) : 1) && !outputs.some((one) => one.name === name);
    return isStarred ? spellColumn(name) : output && spellColumn(output.name);
  });
  const computed = outputs.flatMap(({ name, term }) => {
    const start = `${spell(term)} `;
    const tests = term.kind === 'column' ? [] : conditions.filter((condition) => condition.startsWith(start));
    const tails = tests.map((condition) => condition.slice(start.length)).filter((tail) => !tail.includes('`'));
    return [...constantIn(name, term), ...tails.map((tail) => `${spellColumn(name)} ${tail}`)];
  });
  return [...new Set([...kept, ...computed])];
}
