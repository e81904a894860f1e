// Plays STS, CloudFormation and API Gateway on loopback, in front of the real API handler and the embedded engine.
import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { gatewayEvent } from '../../cli/demo/gateway-event.ts';
import { startEngine } from '../../cli/engine/engine.ts';
import { apiHandler } from '../../functions/api.ts';
import { OPERATIONS } from '../../shared/api/operations.ts';
import { connect } from '../../shared/databricks/client.ts';
import { tokenCredentials } from '../../shared/databricks/credentials.ts';
import { policySchema } from '../../shared/policy/schema.ts';
import { systemClock as clock } from '../../shared/util/clock.ts';
import { POLICY } from './fixtures/policies.ts';

const SECRET = 'not-a-secret';
const REGION = 'eu-west-2';
export const CALLER = 'arn:aws:iam::000000000000:user/on-call';
/** Whoever signs with the keys in `colleagueEnv`. */
export const COLLEAGUE = 'arn:aws:iam::000000000000:user/colleague';

/** Signature Version 4, worked out here from the request as it arrived, without the library that signed it. */
function isSigned({ method, url, headers }, body) {
  const sha256 = (data) => createHash('sha256').update(data).digest('hex');
  const hmac = (key, data) => createHmac('sha256', key).update(data).digest();
  const [, names = '', signature] = /SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization) ?? [];
  const [path, query = ''] = url.split('?');
  const signed = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, path, query, signed.join(''), names, sha256(body)].join('\n');
  const scope = [headers['x-amz-date']?.slice(0, 8), REGION, 'execute-api', 'aws4_request'];
  const toSign = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope.join('/'), sha256(canonical)].join('\n');
  return hmac(scope.reduce(hmac, `AWS4${SECRET}`), toSign).toString('hex') === signature;
}

const ROLE_KEYS = `<AccessKeyId>role</AccessKeyId><SecretAccessKey>${SECRET}</SecretAccessKey><Expiration>2100-01-01T00:00:00Z</Expiration>`;
const ASSUMED_ROLE = {
  statusCode: 200,
  body: `<AssumeRoleResponse><AssumeRoleResult><Credentials>${ROLE_KEYS}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
};

function describeStacks(name, url) {
  if (name !== 'Prod') {
    const error = `<Code>ValidationError</Code><Message>Stack with id ${name} does not exist</Message>`;
    return { statusCode: 400, body: `<ErrorResponse><Error>${error}</Error></ErrorResponse>` };
  }
  const output = `<OutputKey>RepairsTuckpointApiUrl1A2B3C4D</OutputKey><OutputValue>${url}/</OutputValue>`;
  const stacks = `<Stacks><member><Outputs><member>${output}</member></Outputs></member></Stacks>`;
  const body = `<DescribeStacksResponse><DescribeStacksResult>${stacks}</DescribeStacksResult></DescribeStacksResponse>`;
  return { statusCode: 200, body };
}

export async function startStack(simulator, grants = ['read', 'repair', 'approve'], publicUrl?) {
  const { url: host, token, warehouse } = simulator;
  const id = simulator.auth.unifiedAccountId && simulator.id;
  const databricks = connect({
    host,
    workspaceId: id,
    credentials: tokenCredentials(token),
    warehouseId: warehouse.id,
    clock,
  });
  const engine = await startEngine({
    clock,
    log: { info() {}, warn() {} },
    policy: policySchema.parse(POLICY),
    workspaces: [{ name: 'prod', host, id, databricks, allowsRollback: true, tableEditor: databricks }],
    maxPollSeconds: 1,
  });
  const api = apiHandler(engine.services);
  /** Statuses with which the gateway answers the next requests for a route, by the route's name. */
  const faults = {};
  /** The parameters of each call to STS. */
  const assumed = [];

  async function answer(request, body) {
    const form = Object.fromEntries(new URLSearchParams(body));
    if (form.Action === 'AssumeRole') return assumed.push(form) && ASSUMED_ROLE;
    if (request.url === '/') return describeStacks(form.StackName, publicUrl ?? url);
    const { pathname, searchParams } = new URL(request.url, url);
    for (const [name, route] of Object.entries(OPERATIONS)) {
      const match = new RegExp(`^${route.path.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`).exec(pathname);
      if (!match || route.method !== request.method) continue;
      const fault = faults[name]?.shift();
      if (fault) return { statusCode: fault, body: '{"message":"Fault"}' };
      if (!isSigned(request, body) || !grants.includes(route.grant)) break;
      const query = Object.fromEntries(searchParams);
      const event = gatewayEvent(route, { pathParameters: { ...match.groups }, query, body });
      const userArn = request.headers.authorization.includes('Credential=colleague/') ? COLLEAGUE : CALLER;
      return api({ ...event, requestContext: { authorizer: { iam: { userArn } } } });
    }
    return { statusCode: 403, body: '{"message":"Forbidden"}' };
  }

  const server = createServer((request, response) => {
    void text(request)
      .then((body) => answer(request, body))
      .then(({ statusCode, body }) => response.writeHead(statusCode).end(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = {
    AWS_ENDPOINT_URL: url,
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: SECRET,
    DATABRICKS_HOST: undefined,
    DATABRICKS_TOKEN: undefined,
  };

  return {
    faults,
    assumed,
    services: engine.services,
    env,
    colleagueEnv: { ...env, AWS_ACCESS_KEY_ID: 'colleague' },
    async close() {
      server.close().closeAllConnections();
      await engine.stop();
    },
  };
}
