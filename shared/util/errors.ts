/** An error with a cause that we can name. Names are an interface: the state machine and the command line act on them. */
export class TuckpointError extends Error {
  override name = 'TuckpointError';
}

/** A policy, argument, request or setting that the user has to correct. */
export class InvalidInput extends TuckpointError {
  override name = 'InvalidInput';
}

/** The request was well formed, but the run is not in a state that allows it. */
export class Conflict extends TuckpointError {
  override name = 'Conflict';
}

export class CredentialsRefused extends TuckpointError {
  override name = 'CredentialsRefused';
}

/** A read that Databricks did not answer with the thing asked for. It says nothing about how a run ended. */
export class ReadFailed extends TuckpointError {
  override name = 'ReadFailed';
  /** Only the cause, where the message is a whole sentence that also says what was read. */
  declare readonly reason?: string;

  constructor(message?: string, options?: ErrorOptions & { reason?: string }) {
    super(message, options);
    if (options?.reason !== undefined) this.reason = options.reason;
  }
}

export class NotFound extends ReadFailed {
  override name = 'NotFound';
}

export class Forbidden extends ReadFailed {
  override name = 'Forbidden';
}

/** Throttled, timed out, unreachable or garbled, even after retries. Asking later may work. */
export class Unavailable extends ReadFailed {
  override name = 'Unavailable';
}

/** The SQL warehouse has not answered yet. A later read picks up the same statements. */
export class StillRunning extends Unavailable {
  override name = 'StillRunning';
}

/** For `catch`: gives no result for one expected error, known by its class or by AWS's name for it. Throws any other. */
export const ignoring = (expected: typeof TuckpointError | string) => (error: Error) => {
  if (typeof expected === 'string' ? error.name === expected : error instanceof expected) return undefined;
  throw error;
};

/** Returns a failed read as a value, for callers to whom an unreadable fact is itself a fact. */
export async function orFailure<T>(read: Promise<T>): Promise<T | ReadFailed> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof ReadFailed) return error;
    throw error;
  }
}

/** As `orFailure`, for a failure that asking again would not mend. An outage is still thrown. */
export async function orRefusal<T>(read: Promise<T>): Promise<T | ReadFailed> {
  const found = await orFailure(read);
  if (found instanceof Unavailable) throw found;
  return found;
}
