import { taintOfFileColumn } from '../fresh-names.ts';
import { CLOCK, DAY, FRESH, ofAttempt, taintIn, TIED, type Taint } from '../holes.ts';
import { taintOfRows } from '../rows.ts';
import type { Context } from '../session.ts';
import { TAKE_THE_DAY } from './builtins.ts';
import { isFixed } from './conditions.ts';
import { callFunction } from './functions.ts';
import { scan } from './scan.ts';
import { resolve, taintOfName, type Scope } from './scope.ts';
import { readAnyTable } from './tables.ts';
import { argsOf, termsIn, type Term } from './terms.ts';

/** An expression whose calls and subqueries have been recorded. */
export interface Evaluated {
  term: Term;
  taint: Taint;
}

export function evaluate(context: Context, scope: Scope, written: Term): Evaluated {
  const term = resolve(context.session, scope, written);
  return { term, taint: taintOf(context, scope, term) };
}

export const taintOfScope = ({ sources }: Scope): Taint =>
  sources.reduce((all, { rows }) => all | taintOfRows(rows), 0);

function taintOf(context: Context, scope: Scope, term: Term): Taint {
  context.budget.step();
  switch (term.kind) {
    case 'column':
      return taintOfName(scope, term) | taintOfFileColumn(context.recorder, term.path);
    case 'null':
      return 0;
    case 'star':
      return taintOfScope(scope);
    case 'hole':
      // What comes from the clock is a value, and other text may be a subquery.
      if (!scope.holesAreNames && ofAttempt(taintIn(term.text)) === 0) readAnyTable(context);
      return taintIn(term.text) | taintOfScope(scope);
    case 'query':
      return taintOfRows(
        scope.readQuery(context, { ...scope, sources: [], aliases: undefined, outer: scope }, term.query),
      );
    case 'unparsed':
      return taintOfRows(scan(context, term.tokens)) | taintOfScope(scope);
    case 'function':
    case 'operator': {
      const counted = term.name === 'count' ? term.args.filter(({ kind }) => kind !== 'star') : term.args;
      const taints = counted.map((arg) => {
        const taint = taintOf(context, scope, arg);
        // To compare with the time is to pick a window, wherever that is done.
        if (taint & CLOCK && /^[<>]=?$/.test(term.name)) return taint | DAY;
        if (!(taint & CLOCK) || !takesTheDay(term.name, term.args)) return taint;
        return isNow(arg) ? DAY : taint | DAY;
      });
      const own = term.kind === 'function' ? callFunction(context, term.name, term.args) : taintOfFrame(term.name);
      return taints.reduce((a, b) => a | b, own | taintOfSpecialDate(term));
    }
    default:
      return taintIn(term.text);
  }
}

/** A frame that counts rows, as that of a running total does, ends anywhere among those that tie. */
const taintOfFrame = (clauses: string): Taint => (clauses.includes('"units":"Rows"') ? TIED : 0);

/** Spark reads these words as dates and times, when it casts them. */
function taintOfSpecialDate(term: Term): Taint {
  const [word] = argsOf(term, 'cast date', 'cast timestamp', 'date', 'timestamp', 'to_date', 'to_timestamp') ?? [];
  if (word?.kind !== 'string') return 0;
  return /^now$/i.test(word.text) ? CLOCK : /^(today|yesterday|tomorrow)$/i.test(word.text) ? DAY : 0;
}

/** A shifted timestamp would turn its day at some other hour than midnight. */
const isNow = (term: Term) => term.kind === 'function' && term.args.length === 0;

function takesTheDay(name: string, args: readonly Term[]): boolean {
  const [first, second] = args.map((arg) => (arg.kind === 'string' ? arg.text : '?'));
  if (name === 'date_trunc') return /^(year|yyyy|yy|quarter|month|mm|mon|week|day|dd)$/i.test(first ?? '');
  if (name === 'date_format') return /^[yMdE\-/_. ]+$/.test(second ?? '');
  return TAKE_THE_DAY.has(name) || (/^(date_?add|date_?diff)$/.test(name) && args.length === 2);
}

const hasOpenPart = (term: Term): boolean =>
  argsOf(term, 'and', 'or', 'not')?.some(hasOpenPart) ?? term.kind === 'hole';

/** A predicate by which rows are picked. */
export function evaluateFilter(context: Context, scope: Scope, written: Term): Evaluated {
  const result = evaluate(context, scope, written);
  if (hasOpenPart(result.term)) readAnyTable(context);
  context.recorder.filtersBy(result.taint);
  return result;
}

/** Why a predicate may take in other rows in a rerun, as a phrase that follows "rows". */
export function doubtOfWindow({ term, taint }: Evaluated): string | undefined {
  if (taint & FRESH) return 'that it picks by the time or at random';
  if (termsIn(term).some(({ kind }) => kind === 'query')) return 'that a subquery picks';
  return isFixed(term) ? undefined : 'by a condition that cannot be worked out';
}
