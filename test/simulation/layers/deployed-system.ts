import { EventEmitter } from 'node:events';
import { gatewayEvent } from '../../../cli/demo/gateway-event.ts';
import { assembleSystem, WORKSPACE, type Base, type SystemOptions } from '../../../cli/demo/system.ts';
import { loadBlueprint } from '../../../cli/engine/load-blueprint.ts';
import type { Response } from '../../../functions/http.ts';
import { OPERATIONS, type OperationName } from '../../../shared/api/operations.ts';
import { policySchema, type PolicyInput } from '../../../shared/policy/schema.ts';
import type { WebhookCredentials } from '../../../shared/triggers/webhook/authenticate.ts';
import { validate } from '../../../shared/util/validation.ts';
import { DEFAULT_LATENCY, noUsage, type Latency, type LayerContext, type Usage } from './context.ts';
import { Dice, seedGlobals } from './dice.ts';
import { DynamoDb } from './dynamodb.ts';
import { Lambda } from './lambda.ts';
import { boot, type Deployment, type Secrets } from './services.ts';
import { StepFunctions } from './step-functions.ts';

type Shared = 'switches' | 'timing' | 'rateLimits' | 'keepRequests' | 'startAt' | 'sweepMinutes' | 'allowsRollback';

export interface DeployedOptions extends Pick<SystemOptions, Shared> {
  seed: number;
  policy: PolicyInput;
  latency?: Partial<Latency>;
  /** Whether the notify function is run on each notice. Default false: they are only queued. */
  deliversNotices?: boolean;
}

export type DeployedSystem = Awaited<ReturnType<typeof startDeployedSystem>>;

/**
 * The whole system as it is deployed, wholly decided by the seed: Lambda's sandboxes, with latency, faults and metering
 * on every call. It replaces the process's timers and randomness, so there can be one at a time, and it must be closed.
 */
export async function startDeployedSystem(options: DeployedOptions) {
  const webhookLogin = { username: 'tuckpoint', password: new Dice(options.seed, 'webhook').hex(32) };
  const system = await assembleSystem({ ...options, webhookLogin }, (base) => awsLayer(base, options, webhookLogin));
  const { time, simulator, destinationId, addJob, layer, services } = system;
  const restoreGlobals = seedGlobals(options.seed);
  return {
    ...layer!,
    time,
    simulator,
    ledger: services.ledger,
    destinationId,
    addJob,
    close: () => system.close().finally(restoreGlobals),
  };
}

function awsLayer(base: Base, options: DeployedOptions, webhookLogin: WebhookCredentials) {
  const context: LayerContext = {
    time: base.time,
    dice: new Dice(options.seed, 'latency'),
    latency: { ...DEFAULT_LATENCY, ...options.latency },
    usage: noUsage(),
    faultHooks: {},
    events: new EventEmitter(),
  };
  const secrets: Secrets = { databricks: base.simulator.token, webhook: [webhookLogin] };
  const lambda: Lambda = new Lambda(context, (name, sandbox) => boot(deployment, name, sandbox));
  const { definition } = loadBlueprint();
  const stepFunctions = new StepFunctions(context, definition, (step, payload) => lambda.invoke(step, payload));
  const dynamoDb = new DynamoDb(context, base.table);
  const notifier = options.deliversNotices ? lambda : undefined;
  const deployment: Deployment = { context, base, dynamoDb, stepFunctions, secrets, notifier };

  async function gateway(name: 'webhook' | 'api', event: object): Promise<Pick<Response, 'statusCode' | 'body'>> {
    context.usage.apiRequests += 1;
    const failed = () => ({ statusCode: 500, body: '{"message":"Internal Server Error"}' });
    const response = await (lambda.invoke(name, event) as Promise<Response>).catch(failed);
    context.events.emit('output', 'reply', response.body);
    return response;
  }

  return {
    webhook: (event: object) => gateway('webhook', event),
    sweep: (event: object) => lambda.invoke('sweep', event),
    lambda,
    stepFunctions,
    secrets,
    faultHooks: context.faultHooks,
    events: context.events,

    usage: (): Usage => structuredClone({ ...context.usage, transitions: stepFunctions.transitions }),

    /** Deploys the policy with other job entries. */
    redeploy(jobs: PolicyInput['jobs']): void {
      deployment.policy = validate(policySchema, { ...options.policy, jobs }, 'policy');
      lambda.retireAll();
    },

    /** A person's signed request to the API. */
    api(route: OperationName, runId: string, body?: object, userArn = 'arn:aws:iam::000000000000:user/operator') {
      const pathParameters = { workspace: WORKSPACE, runId };
      const event = gatewayEvent(OPERATIONS[route], { pathParameters, body: body && JSON.stringify(body) });
      return gateway('api', { ...event, requestContext: { authorizer: { iam: { userArn } } } });
    },
  };
}
