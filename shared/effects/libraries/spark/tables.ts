import { quote, unquote } from '../../../model/delta/table-name.ts';
import { isKnown } from '../../holes.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { targetOf, temporaryName } from '../../sql/tables.ts';
import type { Target } from '../../targets.ts';

const PLAIN_NAME = /^\w+(\.\w+)*$/;

/** The parts of a dotted name, without their backticks. */
export const partsOfName = (name: string): string[] =>
  PLAIN_NAME.test(name)
    ? name.split('.')
    : (name.match(/(?:`(?:[^`]|``)*`|[^.`])+/g) ?? ['']).map((part) => unquote(part.trim()));

/** What a table's name means now. It may be ``delta.`path` ``. */
export function tableNamed(py: Interpreter, name: string, delta = true): Target {
  const target = targetOf(py, partsOfName(name));
  return { ...target, delta: delta && target.delta };
}

export const targetInSql = ({ kind, name }: Target): string =>
  kind === 'path'
    ? `delta.${quote(name)}`
    : name
        .split('.')
        .map((part) => (isKnown(part) ? quote(part) : part))
        .join('.');

export const viewKey = (name: string): string => temporaryName(partsOfName(name));
