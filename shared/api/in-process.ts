import { isRecord } from '../model/runs/parameters.ts';
import type { Services } from '../services.ts';
import type { OperationContext } from './operation.ts';
import { forwardOperations, OPERATION_NAMES, OPERATIONS, type Operations } from './operations.ts';

type Handler = (context: OperationContext, ...given: unknown[]) => Promise<object>;

// Loaded with this module, so that no request waits for code.
const HANDLERS = new Map(
  await Promise.all(
    OPERATION_NAMES.map(async (name) => [name, (await OPERATIONS[name].handler()) as Handler] as const),
  ),
);

const STATEMENT = /^Running (?:RESTORE TABLE|DELETE FROM) (\S+) .*/s;
/** In JSON. A reviver takes several times as long as the parse, and few responses have anything for it. */
const MAY_HAVE_STATEMENT = /"Running |"undoes":/;

function dropStatement(_key: string, value: unknown): unknown {
  if (typeof value === 'string') return value.replace(STATEMENT, 'Started a rollback of $1.');
  // A job's parameters may have the same names, but hold only text.
  if (isRecord(value) && Array.isArray(value.undoes)) delete (value as { sql?: string }).sql;
  return value;
}

/** An earlier release stored a rollback's SQL. By now it is stale, and must not be handed to anyone who might run it. */
export function withoutStatements<T>(records: T): T {
  const text = JSON.stringify(records);
  return JSON.parse(text, MAY_HAVE_STATEMENT.test(text) ? dropStatement : undefined) as T;
}

/** The operations, run in this process. The API's function and the embedded engine's commands both call these. */
export const createOperations = (services: Services, caller: Omit<OperationContext, 'services'>): Operations =>
  forwardOperations(async (name, given) =>
    withoutStatements(await HANDLERS.get(name)!({ ...caller, services }, ...given)),
  );
