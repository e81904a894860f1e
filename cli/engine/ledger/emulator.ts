import { once, setMaxListeners } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { duplexPair, type Duplex } from 'node:stream';
import { json } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { DescribeTableCommand } from '@aws-sdk/client-dynamodb';
import type { Blueprint } from '../../../functions/blueprint.ts';
import { localClient, TABLE_NAME, type DynamoDbApi, type Reply } from './client.ts';

/** dynalite wants a signature to be there, and does not check it. */
const HEADERS = {
  'content-type': 'application/x-amz-json-1.0',
  authorization: 'AWS4-HMAC-SHA256 Credential=local, Signature=local, SignedHeaders=host',
  'x-amz-date': 'none',
  connection: 'keep-alive',
};

/** An empty table in a dynalite in memory. It listens nowhere, since whoever could reach it could write an approval. */
export async function startEmulator(table: Blueprint['table'], closed?: AbortSignal): Promise<DynamoDbApi> {
  const { default: dynalite } = await import('dynalite');
  const server = dynalite({ createTableMs: 0 });
  const idle: Duplex[] = [];
  function connect() {
    const [ours, theirs] = duplexPair();
    server.emit('connection', theirs);
    // Node keeps an open connection's parser, and with it all that the first request could reach.
    closed?.addEventListener('abort', () => theirs.destroy());
    return ours.on('free', () => idle.push(ours));
  }
  const createConnection = () => idle.pop() ?? connect();
  const api: DynamoDbApi = async (operation, input) => {
    const headers = { ...HEADERS, 'x-amz-target': `DynamoDB_20120810.${operation}` };
    const sent = request({ method: 'POST', headers, createConnection }).end(JSON.stringify(input));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return { statusCode: response.statusCode!, body: (await json(response)) as Reply['body'] };
  };

  await succeed(api, 'CreateTable', table);
  const status = async () => ((await succeed(api, 'DescribeTable')).Table as { TableStatus: string }).TableStatus;
  while ((await status()) !== 'ACTIVE') await setImmediate();
  return api;
}

/** For a request that has no reason to be refused. */
export async function succeed(api: DynamoDbApi, operation: string, input = {}): Promise<Reply['body']> {
  const { statusCode, body } = await api(operation, { ...input, TableName: TABLE_NAME });
  if (statusCode !== 200) throw new Error(`${operation} was refused: ${JSON.stringify(body)}`);
  return body;
}

/** A ledger that ends with the process, for the demo and tests. */
export async function tableInMemory(table: Blueprint['table']) {
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const api = await startEmulator(table, closing.signal);
  const client = localClient(api);
  // A client's first request waits for real input as it sets itself up, and virtual time would run on meanwhile.
  await client.send(new DescribeTableCommand({ TableName: TABLE_NAME }));
  async function close() {
    client.destroy();
    closing.abort();
  }
  return { api, client, close };
}
