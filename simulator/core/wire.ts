import * as z from 'zod';
import type { Switches } from './switches.ts';

/** A refusal, as the REST API words it. The scripting API throws the same. */
export class ApiError extends Error {
  override name = 'ApiError';
  readonly status: number;
  readonly code: string;

  constructor(message: string, status = 400, code = 'INVALID_PARAMETER_VALUE') {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export const missing = (switches: Switches, message: string): ApiError =>
  switches.missingIs404 ? new ApiError(message, 404, 'RESOURCE_DOES_NOT_EXIST') : new ApiError(message);

/** Ids are strings inside the simulator. This writes one as a bare JSON number of any size. */
export const int64 = (id: string | undefined): unknown => (id === undefined ? undefined : JSON.rawJSON(id));

export const idSchema = z.union([z.int().nonnegative().transform(String), z.string().regex(/^(0|[1-9]\d{0,18})$/)]);

/** Integers that a double would round are read as strings. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text || '{}', (_key, value: unknown, context?: { source?: string }) =>
      typeof value === 'number' && !Number.isSafeInteger(value) && /^\d+$/.test(context?.source ?? '')
        ? context?.source
        : value,
    );
  } catch {
    throw new ApiError('Invalid JSON given in the body of the request', 400, 'MALFORMED_REQUEST');
  }
}

export function parse<T extends z.ZodType>(schema: T, value: unknown): z.output<T> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new ApiError(result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
}

/** The API leaves empty arrays out. */
export const unlessEmpty = <T>(items: T[] | undefined): T[] | undefined => (items?.length ? items : undefined);

const PAGE_SIZE = 100;

export const pageToken = (...position: number[]): string => Buffer.from(`p${position.join(':')}`).toString('base64url');

export function readPageToken(token: string | undefined): number[] {
  if (!token) return [];
  const text = Buffer.from(token, 'base64url').toString();
  if (!/^p-?\d+(:-?\d+)*$/.test(text)) throw new ApiError('Invalid page token.');
  return text.slice(1).split(':').map(Number);
}

/** Pages several arrays together: cut each with `cut`, then ask for `nextToken`. */
export class Page {
  readonly #from: number;
  readonly #size: number;
  #more = false;

  constructor(token?: string, size = PAGE_SIZE) {
    this.#from = readPageToken(token)[0] ?? 0;
    this.#size = size;
  }

  /** Only the first `length` items exist. */
  cut<T>(items: readonly T[] = [], length = items.length, reversed = false): T[] | undefined {
    const to = Math.min(this.#from + this.#size, length);
    this.#more ||= length > to;
    if (to <= this.#from) return undefined;
    return reversed ? items.slice(length - to, length - this.#from).reverse() : items.slice(this.#from, to);
  }

  get nextToken(): string | undefined {
    return this.#more ? pageToken(this.#from + this.#size) : undefined;
  }
}

/** How many leading items pass a test that, once failed, fails for all the rest. */
export function countLeading<T>(items: readonly T[], test: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}
