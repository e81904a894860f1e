import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import { parseJson } from '../shared/databricks/json.ts';
import { nestsTooDeep, TOO_DEEP } from '../shared/text/nesting.ts';
import { InvalidInput } from '../shared/util/errors.ts';

export type Request = Pick<APIGatewayProxyEventV2, 'headers' | 'body' | 'isBase64Encoded' | 'pathParameters'>;

export class BodyTooLarge extends InvalidInput {}

export const respond = (statusCode: number, body: object, headers: Record<string, string> = {}) => ({
  statusCode,
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(body),
});
export type Response = ReturnType<typeof respond>;

/** An error is `{ error, message }`, where `error` is the name of a `TuckpointError`. */
export const refuse = (statusCode: number, { name, message }: Pick<Error, 'name' | 'message'>): Response =>
  respond(statusCode, { error: name, message });

/** The body as it was sent. */
export function readBytes({ body = '', isBase64Encoded }: Request, maxKiB: number): Buffer {
  const encoding = isBase64Encoded ? 'base64' : 'utf8';
  if (Buffer.byteLength(body, encoding) > maxKiB * 1024)
    throw new BodyTooLarge(`The body is over the limit of ${maxKiB} KiB.`);
  return Buffer.from(body, encoding);
}

/** The body as JSON with its ids exact. No body is an empty object. */
export function readBody(request: Request, maxKiB: number): unknown {
  const text = new TextDecoder().decode(readBytes(request, maxKiB));
  const value = text === '' ? {} : parseJson(text);
  if (value === undefined) throw new InvalidInput(`The body ${nestsTooDeep(text) ? TOO_DEEP : 'is not valid JSON'}.`);
  return value;
}
