import type { Services } from '../services.ts';
import { targetOf, type OperationContext } from './operation.ts';
import { forwardOperations, OPERATION_NAMES, OPERATIONS, type Operations } from './operations.ts';
import { withoutStatements } from './stored-statements.ts';

type Handler = (context: OperationContext, ...given: unknown[]) => Promise<object>;

// Loaded with this module, so that no request waits for code.
const HANDLERS = new Map(
  await Promise.all(
    OPERATION_NAMES.map(async (name) => [name, (await OPERATIONS[name].handler()) as Handler] as const),
  ),
);

/** The operations, run in this process. The API's function and the embedded engine's commands both call these. */
export const createOperations = (services: Services, caller: Omit<OperationContext, 'services'>): Operations =>
  forwardOperations(async (name, given) => {
    const response = await HANDLERS.get(name)!({ ...caller, services }, ...given);
    // No other response has a run's events or rollback offers.
    return targetOf(OPERATIONS[name]) === 'run' ? withoutStatements(response) : response;
  });
