// Plays CloudFormation's outputs and Secrets Manager on loopback, in front of the stand-in for a stack's API.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { vi } from 'vitest';
import { startStack } from './stack-stand-in.ts';

export const WEBHOOK_URL = 'https://hooks.example.com/webhooks/prod';

export async function startDeployment(simulator) {
  const stack = await startStack(simulator);
  const secret = { password: 'first-password-0123', version: 'v1' };
  const outputs = {
    RepairsTuckpointApiUrl1A: `${stack.env.AWS_ENDPOINT_URL}/`,
    RepairsTuckpointWebhookUrlpreprod2B: 'https://hooks.example.com/webhooks/preprod',
    RepairsTuckpointWebhookUrlprod3C: WEBHOOK_URL,
    RepairsTuckpointWebhookSecretArn4D: 'arn:aws:secretsmanager:eu-west-2:000000000000:secret:hook',
  };
  const members = Object.entries(outputs).map(
    ([key, value]) => `<member><OutputKey>${key}</OutputKey><OutputValue>${value}</OutputValue></member>`,
  );
  const stacks = `<Stacks><member><StackName>Prod</StackName><StackStatus>CREATE_COMPLETE</StackStatus><Outputs>${members.join('')}</Outputs></member></Stacks>`;
  const server = createServer((request, response) => {
    const SecretString = JSON.stringify({ username: 'tuckpoint', password: secret.password });
    request.resume();
    response.end(
      request.headers['x-amz-target'] === 'secretsmanager.GetSecretValue'
        ? JSON.stringify({ SecretString, VersionId: secret.version })
        : `<DescribeStacksResponse><DescribeStacksResult>${stacks}</DescribeStacksResult></DescribeStacksResponse>`,
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const env = Object.fromEntries(Object.entries(stack.env).filter(([name]) => name.startsWith('AWS_')));
  env.AWS_ENDPOINT_URL = `http://127.0.0.1:${server.address().port}`;
  async function close() {
    server.close().closeAllConnections();
    await stack.close();
  }
  return { secret, env, close };
}

/** The AWS clients of this process are pointed at it, until the test ends. */
export async function deploy(simulator, onTestFinished) {
  const { secret, env, close } = await startDeployment(simulator);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await close();
  });
  return { secret, env };
}
